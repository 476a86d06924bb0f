"""SSH keys, as OpenSSH writes them."""

from base64 import b64decode, b64encode
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat


def new_pair() -> tuple[str, str]:
    """A private key, and the line for the server's authorized_keys."""
    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    return private.decode(), f"{key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()} kbapp"


def fingerprint(public_key: str) -> str:
    """As `ssh-keygen -l` prints it."""
    kind, blob = public_key.split()[:2]
    return f"SHA256:{b64encode(sha256(b64decode(blob)).digest()).decode().rstrip('=')} ({kind})"
