from .errors import InputError as InputError
from .progress import Track as Track
from .progress import untracked as untracked
