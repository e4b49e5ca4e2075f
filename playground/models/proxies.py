"""Calls go through the environment's proxy, except those to this machine."""

from playground.models.protocol import ModelError

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def direct_routes() -> dict[str, None]:
    """For the `mounts` of an SDK's HTTP client."""
    return {f"all://{host}": None for host in LOOPBACK}


def unusable_proxy() -> ModelError:
    return ModelError(
        "The proxy or the certificates that the environment names cannot be used: check "
        "ALL_PROXY, HTTPS_PROXY, HTTP_PROXY and SSL_CERT_FILE.",
        fatal=True,
    )
