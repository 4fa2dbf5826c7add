"""The largest input that is accepted. Anything beyond is refused before memory is spent on it."""

from .errors import InputError

MAX_TRIALS = 1_000_000
MAX_NEURONS = 10_000_000
MAX_SPIKES = 500_000_000
MAX_DURATION_MS = 1e9
MAX_ARRAY_BYTES = 8 * 2**30


def check_limit(what: str, amount: float, limit: float) -> None:
    """Refuse an `amount` of `what` (a plural noun) above `limit`."""
    if amount > limit:
        raise InputError(f"{amount:,.0f} {what} are more than the limit of {limit:,.0f}.")
