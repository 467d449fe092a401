"""An action in words, for the people who sign it off."""

from __future__ import annotations

from ..text.frozen import frozen


@frozen
class WrittenRule:
    test: str
    message: str
    # The message with each hole named in words.
    words: str
    # When the rule is checked; empty if that is once, on every call.
    scope: str


@frozen
class Outline:
    effect: str
    # Who must approve a change, in a few words. Empty for a read.
    approval: str
    # The test that decides whether a second person is needed, as it was written.
    second_person_when: str | None
    # The action's own rules, and those of its flows.
    rules: tuple[WrittenRule, ...]
