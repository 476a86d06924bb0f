"""Settings. docs/settings.md describes every variable that is read here or in an app's settings.py."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import django_stubs_ext
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured
from tzlocal import get_localzone_name

from common.env import env, read_settings_file
from kbapp import home
from kbapp.discovery import modules_named
from kbapp.mail_url import mail_settings

read_settings_file()

# Lets annotations subscript Django's classes, as in ModelForm[Package].
django_stubs_ext.monkeypatch()

# In the order that their demo data loads.
PROJECT_APPS = [
    "kbapp",
    "common",
    "accounts",
    "jobs",
    "changes",
    "transfers.servers",
    "holdings",
    "holdings.kbart",
    "holdings.localdata",
    "holdings.holdingsiq",
    "holdings.history",
    "catalog",
    "catalog.search",
    "catalog.edits",
    "catalog.edits.batch",
    "catalog.edits.pruning",
    "imports.profiles",
    "imports",
    "catalog.instances",
    "catalog.linking",
    "imports.sources",
    "exports.eholdings",
    "exports.folio",
    "exports.overlap",
    "exports.marc",
    "exports.feeds",
    "exports.oai",
    "exports.feeds.destinations",
]
INSTALLED_APPS = [
    *PROJECT_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "accounts.middleware.TokenMiddleware",
    "accounts.middleware.AccessMiddleware",
    "jobs.middleware.UploadLimitMiddleware",
    "accounts.idempotency.IdempotencyMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "common.middleware.InputErrorMiddleware",
    "axes.middleware.AxesMiddleware",
]
CSRF_FAILURE_VIEW = "kbapp.errors.stale_form"
ROOT_URLCONF = "kbapp.urls"
FORM_RENDERER = "common.forms.Renderer"
# templates/ and static/ lie at the top of a checkout, and inside this package in a wheel.
_package = Path(__file__).parent
_top = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_top / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["common.lists", "common.tags", "django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "kbapp.menu.context",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_top / "static"]
WHITENOISE_USE_FINDERS = True  # Serves the files where they lie, so there is no collectstatic step.

TIME_ZONE = env.str("KBAPP_TIME_ZONE", "") or get_localzone_name() or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, OSError, ValueError):
    raise ImproperlyConfigured(f"Set KBAPP_TIME_ZONE to a name such as Europe/Paris, not {TIME_ZONE!r}.") from None
USE_I18N = False
FORMAT_MODULE_PATH = "kbapp.formats"

# Database and queue: private servers unless an address is given.
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
PRIVATE_POSTGRES = not env.str("DATABASE_URL", "")
PRIVATE_REDIS = not env.str("REDIS_URL", "")
POSTGRES_OPTIONS = env.dict("KBAPP_POSTGRES_OPTIONS", default={})
_private_database = {
    "ENGINE": "django.db.backends.postgresql",
    "HOST": str(home.SOCKETS),
    "PORT": 5432,
    "NAME": "kbapp",
    "USER": "kbapp",
}
DATABASES = {
    "default": {
        **(_private_database if PRIVATE_POSTGRES else env.db("DATABASE_URL")),
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
    }
}
REDIS_URL = env.str("REDIS_URL", "") or f"unix://{home.SOCKETS}/redis.sock"
RQ_QUEUES = {
    name: {"URL": REDIS_URL, "DEFAULT_TIMEOUT": -1, "SERIALIZER": "rq.serializers.JSONSerializer"}
    for name in ("small", "large")
}
RQ = {"COMMIT_MODE": "auto"}

# Files: a folder, or a bucket.
SCRATCH_FOLDER = FILE_UPLOAD_TEMP_DIR = home.SCRATCH
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "jobs.storage.folder.FolderStorage", "OPTIONS": {"location": home.FILES}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := env.str("KBAPP_S3_BUCKET", ""):
    STORAGES["default"] = {
        "BACKEND": "jobs.storage.bucket.BucketStorage",
        "OPTIONS": {
            "bucket_name": _bucket,
            "endpoint_url": env.str("KBAPP_S3_ENDPOINT", None),
            "region_name": env.str("KBAPP_S3_REGION", None),
        },
    }
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024**2

# Address and security.
DEBUG = False
SECRET_KEY = env.str("KBAPP_SECRET_KEY", "") or (home.SECRET_KEY.read_text() if home.SECRET_KEY.exists() else "")
if _bucket and not PRIVATE_POSTGRES:
    SECRET_KEY = env.str("KBAPP_SECRET_KEY")  # Hosts that share no disk must still agree on it.
PUBLIC_URL = env.str("KBAPP_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    if not PUBLIC_URL.startswith(("http://", "https://")) or urlsplit(PUBLIC_URL).path:
        raise ImproperlyConfigured("Set KBAPP_URL to an address with no path, such as https://kb.example.org.")
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
BEHIND_PROXY = PUBLIC_URL.startswith("https://")
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health$", "^ready$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
    }
}

vars().update(mail_settings(env.str("KBAPP_MAIL_URL", "")))
DEFAULT_FROM_EMAIL = env.str("KBAPP_MAIL_FROM", "kbapp@localhost")
EMAIL_TIMEOUT = 10

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"job": {"()": "jobs.logs.AddJobId"}, "secrets": {"()": "common.secret_addresses.HideSecrets"}},
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s%(job)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line", "filters": ["job", "secrets"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "jobs": {"level": env.str("KBAPP_LOG_LEVEL", "INFO").upper()},
        "django": {"handlers": [], "level": "ERROR"},
    },
}

for _module in modules_named("settings", PROJECT_APPS).values():
    vars().update({name: value for name, value in vars(_module).items() if name.isupper()})
