"""The largest input that is accepted. Anything beyond is refused before memory is spent on it."""

from .errors import InputError

MAX_TRIALS = 1_000_000
MAX_NEURONS = 1_000_000
MAX_TRAINS = 200_000_000
MAX_SPIKES = 500_000_000
MAX_DURATION_MS = 1e9
MAX_ARRAY_BYTES = 4_000_000_000
MAX_TEXT_BYTES = 2_000_000_000
MAX_LINE_CHARACTERS = 20_000_000


def check_limit(what: str, amount: float, limit: float) -> None:
    """Refuse an `amount` of `what` (a plural noun) above `limit`."""
    if amount > limit:
        raise InputError(f"{amount:,.15g} {what} are more than the limit of {limit:,.0f}.")
