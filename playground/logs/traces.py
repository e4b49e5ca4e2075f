"""The formats that hold traces."""

from playground.logs.format import Format
from playground.logs.inspect_ai import INSPECT
from playground.logs.langfuse import LANGFUSE
from playground.logs.langsmith import LANGSMITH
from playground.logs.mlflow import MLFLOW
from playground.logs.opentelemetry import OPENINFERENCE, OPENTELEMETRY

# OpenTelemetry is last, since the spans of other tools look like its own.
TRACES: tuple[Format, ...] = (INSPECT, MLFLOW, LANGSMITH, LANGFUSE, OPENINFERENCE, OPENTELEMETRY)
