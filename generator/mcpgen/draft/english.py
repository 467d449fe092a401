"""What ranking knows of English: which words say nothing, ask, or mean the same in an API."""

from __future__ import annotations

import re

from .words import stem, stems

STOP_WORDS = frozenset(
    stems(
        """a about again all also am an and any anyone are as at be been but by can could d did do
        does down for from go had has have he her here him his how i if in into is it its just ll m
        many may me more much must my need no not now of off on one or our out please re right s she
        should so some still t than that the their them then there these they this those to too up
        us ve very want was we were what when where which who whose why will with would yet you your"""
    )
)

# Words that open a sentence without saying what it is for.
OPENERS = frozenset(
    [
        "please",
        "can",
        "could",
        "would",
        "you",
        "i",
        "we",
        "d",
        "need",
        "want",
        "like",
        "to",
        "hi",
        "hello",
        "hey",
        "just",
        "help",
        "me",
        "us",
        "lets",
        "let",
        "s",
    ]
)
QUESTIONS = frozenset(
    [
        "what",
        "which",
        "who",
        "whose",
        "when",
        "where",
        "why",
        "how",
        "is",
        "are",
        "was",
        "were",
        "do",
        "does",
        "did",
        "has",
        "have",
        "any",
        "am",
        "will",
    ]
)
BEFORE_OBJECTS = frozenset(
    ["the", "a", "an", "this", "that", "it", "them", "to", "as", "up", "down"]
)
OF_MANY = frozenset(["which", "who", "many", "list", "all", "any", "anyone", "find"])

# Verbs by what they do to a resource. Some may do several things.
VERBS = {
    "read": """get list show find search look lookup fetch retrieve read view see check tell count
        inspect describe summarize summarise explain catch download display browse query""",
    "create": """create add make new open raise file write post send start issue submit record log
        register book order buy place schedule invite upload leave give grant put set generate draft
        ask text say""",
    "update": """update edit change modify patch set rename move mark fix correct close reopen assign
        reassign resolve put give increase decrease raise lower extend turn switch enable disable
        activate deactivate suspend pause void cancel archive replace scale mute""",
    "delete": "delete remove erase drop destroy purge clear clean discard revoke cancel kick rid unassign",
}
_EFFECTS = {effect: frozenset(stems(verbs)) for effect, verbs in VERBS.items()}
# These say no more than an operation's method does.
PLAIN_VERBS = frozenset(
    stems(
        "get list show fetch retrieve read see make new give put create add update edit change delete remove"
    )
)

# What people say, then what APIs call it.
_SAID = """
pr prs mr: pull merge
bug bugs defect report reported task todo: issue ticket
ticket: issue case
repo: repository
repository project: repo
org company business: organization org company
person people someone somebody who staff employee teammate colleague: user member contact profile
user: contact member
customer client supplier vendor buyer: customer contact client
account: user
say said saying tell told answer discuss discussion note feedback: comment message reply
text sms post dm chat: message
mail: email
doc document spreadsheet pdf attachment: file document
directory: folder
photo picture: image
tag: label
label: tag
assign owner: assignee assignment
find look lookup: search
last newest recent: latest recent
next coming: upcoming scheduled
my mine am: me current
bill billed: invoice
pay paid: payment
money fund credit: balance
spend spent cost using disk space storage: usage
buy purchase: order
access permission share: permission collaborator share
combine join: merge
shut halt stop: stop cancel
clean: prune
undo recover undelete back: restore
duplicate clone copy: copy clone
close reopen resolve: state status
memory cpu: stats resource
changed happened activity: history event log audit
crash error: log
meeting appointment: event
team: group
promo: promotion
"""
SYNONYMS: dict[str, set[str]] = {}
for _line in _SAID.strip().splitlines():
    _said, _, _meant = _line.partition(":")
    for _word in _said.split():
        SYNONYMS.setdefault(stem(_word), set()).update(stems(_meant))


def meanings(term: str) -> set[str]:
    return {term, *SYNONYMS.get(term, ())}


def without_idioms(text: str) -> str:
    text = re.sub(r"(?i)\b(give|send|bring) (me|us)\b", "show", text)
    return re.sub(r"(?i)\bget rid\b", "remove", text)


def effects_of(word: str) -> frozenset[str]:
    return frozenset(effect for effect, verbs in _EFFECTS.items() if stem(word) in verbs)
