import msgspec
class Input(msgspec.Struct, frozen=True):
    role: str
    path: str | None
    format: str
    sha256: str | None
