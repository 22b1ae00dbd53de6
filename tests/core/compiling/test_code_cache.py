"""Whatever has happened to the cache, the right code runs, at the price of a compilation."""

import errno
import os
import shutil

import numba
import pytest
from numba.core.codegen import JITCPUCodegen

from sweep.core.compiling.jit import compiled


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def compilations(argument=2):
    """Use a function as a new process would, and count how often it had to be compiled."""

    @compiled()
    def triple(value):
        return 3 * value

    assert triple(argument) == 3 * argument
    return sum(triple.stats.cache_misses.values())


def files(cache):
    return {path: path.read_bytes() for path in cache.rglob("*") if path.is_file()}


def flip_a_bit(data):
    place = data.index(b"numba")
    return data[:place] + b"o" + data[place + 1 :]


def test_each_signature_is_compiled_once():
    assert [compilations(argument) for argument in (2, 0.5, 2, 0.5)] == [1, 1, 0, 0]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], flip_a_bit]
)
def test_a_damaged_cache_costs_one_compilation(cache, damage):
    compilations()
    for path, data in files(cache).items():
        path.write_bytes(damage(data))
    assert [compilations(), compilations()] == [1, 0]


def test_a_full_disk_costs_a_compilation_and_leaves_nothing(cache, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    monkeypatch.setattr(os, "replace", refuse)
    assert [compilations(), compilations()] == [1, 1]
    assert not files(cache)


def test_files_that_can_be_neither_read_nor_replaced_cost_a_compilation(cache):
    compilations()
    for path in files(cache):
        path.unlink()
        path.mkdir()
    assert compilations() == 1


@pytest.mark.parametrize("difference", ["processor", "signature"])
def test_nodes_that_compile_at_the_same_time_write_different_files(cache, monkeypatch, difference):
    """Each sees an empty cache. With a name in common, one could load the other's code."""
    compilations()
    first = set(files(cache))
    shutil.rmtree(cache)
    if difference == "processor":
        monkeypatch.setattr(JITCPUCodegen, "magic_tuple", lambda self: ("x86", "other", "+avx9"))
    compilations(2 if difference == "processor" else 0.5)
    assert first
    assert first.isdisjoint(files(cache))
