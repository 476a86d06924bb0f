"""Services such as an operator brings, on loopback."""

import os
import re
import threading
from contextlib import contextmanager
from urllib.parse import quote, unquote
from uuid import uuid4

import boto3
from moto.server import create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from kbapp import home
from kbapp.services import postgres

REGION = "eu-west-3"
AWS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1",
}
WRONG_REGION = f"<Error><Code>AuthorizationHeaderMalformed</Code><Region>{REGION}</Region></Error>"


def database_url(name="kbapp", role="kbapp"):
    return f"postgres://{role}@/{name}?host={quote(str(home.SOCKETS))}"


@contextmanager
def empty_database(options=""):
    """The name of a further database on the tests' server."""
    name = f"library_{uuid4().hex[:8]}"
    with postgres.connect() as server:
        server.execute(f"CREATE DATABASE {name} {options}")
        try:
            yield name
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def bucket_in_paris():
    """moto takes any signature, so this refuses one for another region, as S3 does."""
    store = create_backend_app("s3")

    def regional(environ, start_response):
        request = Request(environ)
        signed = request.headers.get("Authorization", "") + unquote(request.query_string.decode())
        if re.search(r"Credential=\w+/\d+/([\w-]+)/", signed)[1] == REGION:
            return store(environ, start_response)
        request.get_data()
        return Response(WRONG_REGION, 400, {"x-amz-bucket-region": REGION})(environ, start_response)

    server = make_server("127.0.0.1", 0, regional, threaded=True, request_handler=Quiet)
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    try:
        s3 = boto3.Session("test", "test", region_name=REGION).resource(
            "s3", endpoint_url=f"http://127.0.0.1:{server.port}"
        )
        yield s3.create_bucket(Bucket=f"b{uuid4().hex}", CreateBucketConfiguration={"LocationConstraint": REGION})
    finally:
        server.shutdown()
