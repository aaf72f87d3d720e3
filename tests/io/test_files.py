import gzip
import os
from functools import partial

import pytest

from hexlearn.errors import HexlearnError
from hexlearn.io import limits
from hexlearn.io.files import open_binary, read_lines

TEXT = "id,name\r\n1,café \u2013 crème\r2,naïve\n3,É"
LINES = [(1, "id,name"), (2, "1,café \u2013 crème"), (3, "2,naïve"), (4, "3,É")]


@pytest.mark.parametrize("pack", [bytes, partial(gzip.compress, mtime=0)], ids=["plain", "gzip"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_encoding_gives_the_same_lines(tmp_path, encoding, pack):
    path = tmp_path / "no-suffix"
    path.write_bytes(pack(TEXT.encode(encoding)))
    assert list(read_lines(path)) == LINES


def test_a_windows_byte_far_into_the_file(tmp_path):
    path = tmp_path / "late.txt"
    path.write_bytes(b"plain\n" * 100_000 + "café".encode("cp1252"))
    assert list(read_lines(path))[-1] == (100_001, "café")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (gzip.compress(b"", mtime=0), "is empty"),
        (gzip.compress(b"line\n" * 1000, mtime=0)[:-12], "cut short"),
        (b"\x1f\x8bnot gzip at all", "damaged"),
        ("id,name\n1,собака\n".encode("cp1251"), "--encoding, or save it as UTF-8"),
        ("id,name\n".encode("utf-16")[:-1], "--encoding, or save it as UTF-8"),
    ],
)
def test_bad_content_is_named(tmp_path, content, cause):
    path = tmp_path / "bad"
    path.write_bytes(content)
    with pytest.raises(HexlearnError, match=f"bad: .*{cause}"):
        list(read_lines(path))


def test_what_is_not_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, cause in [
        (tmp_path, "folder"),
        (tmp_path / "absent", "no such file"),
        (tmp_path / "pipe", "pipe"),
        ("https://example.invalid/go.obo", "downloads nothing"),
    ]:
        with pytest.raises(HexlearnError, match=cause):
            list(read_lines(path))


def test_line_length_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 10)
    path = tmp_path / "long"
    path.write_text("x" * 10 + "\n" + "x" * 11)
    with pytest.raises(HexlearnError, match=r"line 2: .*limit of 10"):
        list(read_lines(path))


def test_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    for content in (b"x" * 101, gzip.compress(b"x" * 101, mtime=0)):
        (tmp_path / "large").write_bytes(content)
        with pytest.raises(HexlearnError, match="larger than the limit"):
            list(read_lines(tmp_path / "large"))


def test_expansion_is_refused_before_any_parsing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)
    path = tmp_path / "bomb.gz"
    path.write_bytes(gzip.compress(b"\n" * 2**23, mtime=0))
    with pytest.raises(HexlearnError, match="300 times its size"), open_binary(path):
        pytest.fail("the stream was handed out")


def test_expansion_is_refused_when_the_stated_size_is_small(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)
    path = tmp_path / "members.gz"
    path.write_bytes(gzip.compress(b"\n" * 2**23, mtime=0) + gzip.compress(b"x", mtime=0))
    with pytest.raises(HexlearnError, match="300 times its size"), open_binary(path) as stream:
        stream.read()
