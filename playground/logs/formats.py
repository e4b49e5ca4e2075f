"""Every format of log, in the order in which each is tried."""

from playground.logs.alpaca import ALPACA
from playground.logs.batches import BATCHES
from playground.logs.calls import CALLS
from playground.logs.deepeval import DEEPEVAL
from playground.logs.format import Format
from playground.logs.preferences import PREFERENCES
from playground.logs.ragas import RAGAS
from playground.logs.traces import TRACES

# A case is made of several records, which may be in several files.
JOINED: tuple[Format, ...] = (*TRACES, BATCHES)
FORMATS: tuple[Format, ...] = (*JOINED, PREFERENCES, DEEPEVAL, RAGAS, ALPACA, CALLS)
