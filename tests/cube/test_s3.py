"""The same guarantees on S3, against a server on loopback."""

import logging
import os
import pickle
import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import xarray as xr
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Response

from sweep.cube import open_cube
from sweep.cube.storage import lease, s3
from sweep.cube.storage.folder import LOCK
from sweep.errors import InputError, SweepError
from tests.cube.checks import assert_right_or_pending
from tests.cube.studies import complete, fill, study
from tests.cube.test_writer import assert_one_writer_until_killed


class Network:
    """Lets requests through to the server, but can hold one up as a broken link would."""

    def __init__(self):
        self.server = DomainDispatcherApplication(create_backend_app)
        self.hold("")
        #: Given a request, it may change it, or return a reply to send in place of the server's.
        self.quirk = lambda request: None

    def hold(self, pattern):
        """Hold the next request that matches, until `restored` is set."""
        self.patterns = [pattern] if pattern else []
        self.cut, self.restored = threading.Event(), threading.Event()

    def __call__(self, request, respond):
        line = f"{request['REQUEST_METHOD']} {request['PATH_INFO']}"
        if any(re.fullmatch(pattern, line) for pattern in self.patterns):
            self.patterns = []
            self.cut.set()
            self.restored.wait(120)
        return (self.quirk(request) or self.server)(request, respond)


NETWORK = Network()


def refusal(status, code):
    return Response(f"<Error><Code>{code}</Code><Message>{code}</Message></Error>", status)


def is_conditional(request):
    return "HTTP_IF_MATCH" in request or "HTTP_IF_NONE_MATCH" in request


@pytest.fixture(scope="module")
def bucket():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, NETWORK, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        settings = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        s3.S3Folder("s3://results").files.makedirs("results", exist_ok=True)
        yield "s3://results"
    server.shutdown()
    server.server_close()


@pytest.fixture
def store(bucket):
    return f"{bucket}/{uuid.uuid4().hex}.zarr"


@pytest.fixture
def elsewhere(store, monkeypatch):
    """A writer on another machine, which has taken the lease and does not renew it."""
    folder = s3.S3Folder(store)
    with monkeypatch.context() as patch:
        patch.setattr(lease, "this_machine", lambda: "another")
        folder._lease = s3.S3Lease(folder)
        folder._lease.take()
    return folder


def test_a_store_resumes_is_mended_and_grows(store):
    before, *_ = fill(store, study())
    s3.S3Folder(store).files.rm(f"{store}/event_a2/c.0.0.0.0")
    with pytest.raises(SweepError, match="damaged or missing"):
        before.event_a2.load()
    cube, *computed = fill(store, study(width=[8, 16, 32]))
    assert computed == [10, 15]
    assert assert_right_or_pending(pickle.loads(pickle.dumps(cube))) == 30
    assert assert_right_or_pending(before) == 20
    endpoint = os.environ["AWS_ENDPOINT_URL"]
    plain = xr.open_zarr(store, chunks=None, storage_options={"endpoint_url": endpoint})
    assert assert_right_or_pending(plain) == 30
    assert s3.S3Folder(store).read([LOCK, "loss/c.0.0.0.0.0"]) == [None, None]


def test_a_live_writer_blocks_and_a_dead_one_does_not(store):
    assert_one_writer_until_killed(store)


def test_a_live_writer_on_another_machine_is_respected(store, elsewhere, monkeypatch):
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.05)
    with (
        lease.renewing(elsewhere._lease.renew),
        pytest.raises(InputError, match=f"Another sweep is writing.*{LOCK}"),
    ):
        complete(store, study())
    assert elsewhere.names() == [LOCK]


def test_a_silent_writer_is_waited_out_and_cannot_write_afterwards(store, elsewhere, monkeypatch):
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.2)
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.5)
    with s3.S3Folder(store).lock(), pytest.raises(SweepError, match="took over"):
        elsewhere.write({"verdict/c.0.0.0.0": b"late"})
    with pytest.raises(SweepError, match="took over"):
        elsewhere.delete(["zarr.json"])
    assert elsewhere.names() == []


@pytest.mark.parametrize(
    ("change", "held"),
    [
        ("write", "PUT .*/steps/c.0"),
        ("write", "PUT .*/(?!sweep.lock)[^/]*"),
        ("write", "HEAD .*/sweep.lock"),
        ("delete", "DELETE .*/steps/c.0"),
    ],
)
def test_a_request_that_outlives_its_lease_changes_nothing(
    store, elsewhere, monkeypatch, change, held
):
    elsewhere.write({"steps/c.0": b"first"})
    NETWORK.hold(held)
    with ThreadPoolExecutor(1) as pool:
        late = pool.submit(getattr(elsewhere, change), {"steps/c.0": b"late"})
        try:
            assert NETWORK.cut.wait(60)
            monkeypatch.setattr(lease, "LEASE_SECONDS", -1)
            with (successor := s3.S3Folder(store)).lock():
                successor.write({"steps/c.0": b"second"})
        finally:
            NETWORK.restored.set()
    assert successor.read(["steps/c.0"]) == [b"second"]
    assert successor.all_keys() == ["steps/c.0"]
    assert change == "delete" or "took over" in str(late.exception())


def test_a_writer_renews_its_lease_by_itself(store, monkeypatch):
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.01)
    folder = s3.S3Folder(store)
    with folder.lock():
        first = folder.read([LOCK])
        assert any(folder.read([LOCK]) != first for _ in range(2000))


@pytest.mark.parametrize("suffix", ["", "/notes.txt", "/loss/0"])
def test_a_prefix_that_holds_something_else_is_refused(store, suffix):
    files = s3.S3Folder(store).files
    files.pipe(store + suffix, b"notes")
    with pytest.raises(InputError, match="something other than a sweep store"):
        complete(store, study())
    assert len(files.find(store)) == 1


def test_a_bucket_that_does_not_exist_is_named(bucket):
    with pytest.raises(SweepError, match="s3://absent/study: The specified bucket does not exist"):
        complete("s3://absent/study", study())
    with pytest.raises(InputError, match="no store at"):
        open_cube(f"{bucket}/nothing")


def test_lost_replies_lose_no_lease(store, elsewhere, monkeypatch):
    """The server obeys, and the client's second attempt is told that its condition is stale."""
    lost = []

    def lose_reply(request):
        if request["REQUEST_METHOD"] == "PUT" and is_conditional(request):
            lost.append(Response.from_app(NETWORK.server, request, buffered=True).status_code)
            return refusal(412, "PreconditionFailed")
        return None

    monkeypatch.setattr(NETWORK, "quirk", lose_reply)
    monkeypatch.setattr(lease, "LEASE_SECONDS", -1)
    with (folder := s3.S3Folder(store)).lock():
        folder._lease.renew()
        folder.write({"steps/c.0": b"kept"})
    assert lost.count(200) >= 2
    assert folder.all_keys() == ["steps/c.0"]


@pytest.mark.parametrize("code", ["ConditionalRequestConflict", "OperationAborted"])
def test_a_conflict_is_tried_again(store, monkeypatch, code):
    seen = set()

    def conflict_at_first(request):
        line = request["REQUEST_METHOD"], request["PATH_INFO"]
        if line in seen or not (is_conditional(request) or "HTTP_X_AMZ_COPY_SOURCE" in request):
            return None
        seen.add(line)
        return refusal(409, code)

    monkeypatch.setattr(NETWORK, "quirk", conflict_at_first)
    with (folder := s3.S3Folder(store)).lock():
        folder.write({"steps/c.0": b"kept", "steps/c.1": b"deleted"})
        folder.delete(["steps/c.1"])
    assert folder.all_keys() == ["steps/c.0"]


def test_a_server_that_wants_etags_without_quotes_works(store, elsewhere, monkeypatch):
    refused = []

    def no_quotes(request):
        if '"' in (tag := request.get("HTTP_IF_MATCH", "")):
            refused.append(tag)
            return refusal(412, "PreconditionFailed") if len(refused) < 20 else refusal(403, "Loop")
        if tag:
            request["HTTP_IF_MATCH"] = f'"{tag}"'
        return None

    monkeypatch.setattr(NETWORK, "quirk", no_quotes)
    monkeypatch.setattr(lease, "LEASE_SECONDS", -1)
    with (folder := s3.S3Folder(store)).lock():
        folder.write({"steps/c.0": b"kept", "steps/c.1": b"deleted"})
        folder.delete(["steps/c.1"])
    assert folder.all_keys() == ["steps/c.0"]


@pytest.mark.parametrize("header", ["HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH"])
@pytest.mark.parametrize(
    "reply",
    [None, refusal(412, "PreconditionFailed"), refusal(501, "NotImplemented")],
    ids=["ignored", "never met", "not implemented"],
)
def test_a_server_without_conditional_writes_is_refused(store, monkeypatch, header, reply):
    requests = []

    def mishandle(request):
        requests.append(request["PATH_INFO"])
        if len(requests) > 40:
            return refusal(403, "Loop")
        return reply if request.pop(header, None) else None

    monkeypatch.setattr(NETWORK, "quirk", mishandle)
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.01)
    with pytest.raises(InputError, match="conditional writes"):
        complete(store, study())
    assert s3.S3Folder(store).all_keys() == []


def test_a_denied_request_names_the_permissions(store, monkeypatch):
    def read_only(request):
        return refusal(403, "AccessDenied") if request["REQUEST_METHOD"] == "PUT" else None

    monkeypatch.setattr(NETWORK, "quirk", read_only)
    with pytest.raises(SweepError, match=r"AccessDenied.*s3:ListBucket.*s3:DeleteObject"):
        complete(store, study())
