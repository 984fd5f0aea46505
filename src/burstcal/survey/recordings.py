"""Sound files and their windows. A recording is a sequence, and each scored window an image."""

import re

WINDOW_SECONDS = 3.0
# The endings that BirdNET reads.
SOUND = r"(?i)\.(wav|flac|mp3|ogg|opus|m4a|wma|aiff?|aac)$"


def is_sound(name: str) -> bool:
    """Or a name with no ending, as a table with no column of paths gives its recording."""
    return bool(re.search(SOUND, name)) or not re.search(r"\.[a-zA-Z]\w{2,3}$", name)
