"""Real servers on loopback. Each serves a folder, and yields what a test needs to reach it."""

import logging
import os
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import boto3
import paramiko
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer
from OpenSSL._util import lib as openssl
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_DTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

USER, PASSWORD = "library", "s3cret-word"


@contextmanager
def web(folder, certificate=None):
    """`routes` maps a path to a function of the handler. `requests` has each path with its headers."""
    state = SimpleNamespace(routes={}, requests=[])

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, self.headers))
            with suppress(ConnectionError, ssl.SSLError):
                state.routes.get(self.path.partition("?")[0], SimpleHTTPRequestHandler.do_GET)(self)

        def do_PUT(self):
            (folder / self.path[1:]).write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
            answer(status=201)(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        if certificate:
            certificate.configure_cert(context := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        state.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()


def answer(body=b"", status=200, **headers):
    def route(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return route


@contextmanager
def ftp(folder, certificate=None, *, mlsd=True, implicit=False):
    """With a certificate it drops a data connection that does not resume the TLS session, as vsftpd does."""
    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())

    class Data(TLS_DTPHandler):
        def handle_ssl_established(self):
            if not openssl.SSL_session_reused(self.socket._ssl):
                self.cmd_channel.respond("522 Session reuse required.")
                self.close()

    class Handler(TLS_FTPHandler if certificate else FTPHandler):
        authorizer, auth_failed_timeout, unicode_errors = DummyAuthorizer(), 0, "surrogateescape"

        def handle(self):
            """With implicit TLS, the greeting follows the handshake."""
            if implicit:
                self.secure_connection(self.ssl_context)
            else:
                super().handle()

        def handle_ssl_established(self):
            if implicit:
                super().handle()

    Handler.authorizer.add_user(USER, PASSWORD, str(folder), perm="elrdfw")
    Handler.proto_cmds = {name: each for name, each in Handler.proto_cmds.items() if mlsd or name != "MLSD"}
    if certificate:
        certificate.private_key_and_cert_chain_pem.write_to_path(pem := folder.parent / "server.pem")
        Handler.certfile, Handler.dtp_handler = str(pem), Data
        Handler.tls_control_required = Handler.tls_data_required = True
    server, stopping = FTPServer(("127.0.0.1", 0), Handler, IOLoop()), threading.Event()

    def serve():
        while not stopping.is_set():
            server.ioloop.loop(0.01, blocking=False)
        server.close_all()

    (thread := threading.Thread(target=serve, daemon=True)).start()
    try:
        yield SimpleNamespace(url=f"{'ftps' if certificate else 'ftp'}://127.0.0.1:{server.address[1]}")
    finally:
        stopping.set()
        thread.join()


@contextmanager
def s3(bucket):
    (moto := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    try:
        url = f"http://127.0.0.1:{moto.get_host_and_port()[1]}"
        key = {"aws_access_key_id": USER, "aws_secret_access_key": PASSWORD, "region_name": "us-east-1"}
        (client := boto3.client("s3", endpoint_url=url, **key)).create_bucket(Bucket=bucket)
        yield SimpleNamespace(url=url, client=client)
    finally:
        moto.stop()
        s3_backends.reset()  # Buckets belong to the process, and would outlive the server.


@contextmanager
def sftp(folder):
    """A test may change `host_key`, add to `authorized`, or set `cut_at`, the offset at which it hangs up."""
    state = SimpleNamespace(host_key=paramiko.ECDSAKey.generate(), authorized=[], passwords=[], cut_at=None)
    transports = []

    class Account(paramiko.ServerInterface):
        def get_allowed_auths(self, username):
            return "password,publickey"

        def check_auth_password(self, username, password):
            state.passwords.append(password)
            return paramiko.AUTH_SUCCESSFUL if (username, password) == (USER, PASSWORD) else paramiko.AUTH_FAILED

        def check_auth_publickey(self, username, key):
            is_known = any(key.get_base64() in line for line in state.authorized)
            return paramiko.AUTH_SUCCESSFUL if is_known else paramiko.AUTH_FAILED

        def check_channel_request(self, kind, chanid):
            return paramiko.OPEN_SUCCEEDED

    class Handle(paramiko.SFTPHandle):
        def read(self, offset, length):
            if state.cut_at is not None and offset >= state.cut_at:
                transports[-1].close()
            return super().read(offset, length)

        def write(self, offset, data):
            if state.cut_at is not None and offset >= state.cut_at:
                transports[-1].close()
            return super().write(offset, data)

    class Files(paramiko.SFTPServerInterface):
        def list_folder(self, path):
            return [paramiko.SFTPAttributes.from_stat(each.stat(), each.name) for each in local(path).iterdir()]

        def stat(self, path):
            found = local(path)
            return paramiko.SFTPAttributes.from_stat(found.stat()) if found.exists() else paramiko.SFTP_NO_SUCH_FILE

        def open(self, path, flags, attr):
            handle = Handle(flags)
            handle.readfile = handle.writefile = local(path).open("wb" if flags & os.O_WRONLY else "rb")
            return handle

        def remove(self, path):
            local(path).unlink()
            return paramiko.SFTP_OK

        def posix_rename(self, oldpath, newpath):
            local(oldpath).replace(local(newpath))
            return paramiko.SFTP_OK

    def local(path):
        return folder / path.lstrip("/")

    def serve():
        with suppress(OSError):
            while True:
                transports.append(transport := paramiko.Transport(listener.accept()[0]))
                transport.add_server_key(state.host_key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Files)
                transport.start_server(threading.Event(), Account())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        state.url = f"sftp://127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield state
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            for transport in transports:
                transport.close()
