"""Encrypts stored credentials, with a key derived from the installation's secret key."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from common.errors import InputError


def encrypt(secret: str) -> str:
    return _fernet().encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str:
    try:
        return _fernet().decrypt(stored).decode()
    except InvalidToken:
        raise InputError("The stored key was saved under another KBAPP_SECRET_KEY. Enter it again.") from None


def _fernet() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("vendor keys", "", algorithm="sha256").digest()))
