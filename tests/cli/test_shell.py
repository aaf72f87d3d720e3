"""Suggested commands can be pasted into a shell."""

import shlex
import sys

from hypothesis import given
from hypothesis import strategies as st

from hexlearn import shell


@given(st.lists(st.text("ab '\"\\$`!|;&<>%é", max_size=6), max_size=4))
def test_a_posix_shell_gets_the_words_back(words):
    assert shlex.split(shell.join(words)) == words


def test_windows_gets_double_quotes_and_bare_backslashes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = ["C:\\data\\a.csv", "C:\\my data\\", "it's", 'a"b']
    assert shell.join(words) == 'C:\\data\\a.csv "C:\\my data\\\\" "it\'s" "a""b"'
