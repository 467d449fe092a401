"""The one source of Python identifiers."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable

from ..text.words import snake

# What generated code may import from the runtime, by module.
RUNTIME = {
    "language.absence": "as_list at checked either fields_of from_hook given given_only has_value holds id_of lookup need need_each need_key need_within"
    " nonempty not_blank or_else peek size_of",
    "core.clock": "iso",
    "core.context": "Context",
    "core.errors": "AlreadyDone Refused",
    "language.functions": "as_amount clip count days_since divide first flatten floored from_epoch"
    " join last local nonzero one paired pick power quote rounded text_of to_date to_datetime"
    " to_decimal to_epoch to_int total_of unique whole_days with_amounts",
    "tools.explore": "ExploreTool Findings explored_page",
    "tools.inputs": "Schema ToolInput",
    "tools.lists": "ListTool Page page_of",
    "plans": "Plan Write bodies",
    "changes": "Account PlanTools WriteTool",
    "language.blame": "FromHook FromInput FromServer",
    "language.calendar": "duration http_date shifted start_of_day start_of_month start_of_week",
    "language.encoding": "file_of json_text",
    "language.grouping": "glob_match grouped merged",
    "language.nested_lists": "warned_if_part whole_list",
    "language.ordering": "by_value",
    "language.payloads": "compact distinct_keys reshaped",
    "language.sets": "LazySet",
    "language.gaps": "passes_on warns_of_gaps",
    "language.secrets": "digested keep_secret masked",
    "upstream.hidden": "send_secret",
    "language.records": "Key Record",
    "tools.resources": "Resource",
    "language.rules": "Rules",
    "serving.server": "Server",
    "serving.http.transport": "STREAMABLE_HTTP",
    "tools.settings": "Env ServerSettings",
    "language.steps": "FAILED Failed each for_each limited optional start together",
    "tools.base": "DetailTool",
    "tools.background": "BACKGROUND",
    "tools.feedback": "FeedbackTool",
    "upstream": "Api Basic Bearer Call CookieKey Described Encoding Form"
    " HeaderKey Json Multipart QueryKey Raw Reply Secret Styled Variant Wording",
    "upstream.later": "Gap later with_fields",
    "upstream.paging": "Items Pages paged",
    "upstream.positions": "ByOffset ByPage ByToken ByUrl Place",
    "upstream.assertions": "GitHubAppAuth GoogleServiceAccount JwtBearerGrant JwtKey",
    "upstream.certificates": "TlsClientAuth",
    "upstream.desktop": "DesktopOAuth2",
    "upstream.log_in": "LogInCall",
    "upstream.oauth": "Exchange OAuth2 OnBehalfOf",
    "upstream.refresh": "RefreshedOAuth2",
    "language.validation": "bounded",
    "language.values": "NULL File Null Shape to_json",
}
STANDARD = {
    "collections.abc": "Mapping Sequence",
    "copy": "deepcopy",
    "datetime": "date datetime timedelta",
    "decimal": "Decimal",
    "msgspec": "field",
    "typing": "Annotated Any",
}
_TYPES = "bool bytes dict int list object str tuple"
_BUILTINS = "abs all any enumerate format len max min sorted sum zip"
_OWN = "API TOOL Beside Input Result Row Settings ctx flows hooks input page plan reply"
_GLOBALS = " ".join([*RUNTIME.values(), *STANDARD.values(), _TYPES, _BUILTINS, _OWN])
_GLOBALS += " annotations resources rules settings write make_row make_result parts l I O"
# The emitter makes the names of inner functions and tasks from a step's name.
_DERIVED = re.compile(r"^load_.*[^_]$|^rule_\d+$|_(for|task|or_none|or_null|rules)$")


def pascal(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", text))


def stem_of(name: str) -> str:
    """A step's variable, for making longer names. These need no `_` to differ from a keyword."""
    return name if re.fullmatch(r"rule_\d+_", name) else name.rstrip("_")


class Names:
    """Hands out identifiers that differ from each other, and from those of enclosing scopes."""

    def __init__(self, reserved: Iterable[str] = (), parent: Names | None = None) -> None:
        self._reserved = frozenset(reserved)
        self._taken: set[str] = set()
        self._repeats: dict[str, int] = {}
        self._parent = parent

    @classmethod
    def for_module(cls, *imported: str) -> Names:
        return cls([*_GLOBALS.split(), *imported])

    @classmethod
    def for_attributes(cls, *imported: str) -> Names:
        # An attribute with the name of a type would hide it from the annotations after it.
        hidden = "date datetime timedelta field l"
        return cls([*_TYPES.split(), *hidden.split(), *imported])

    def child(self) -> Names:
        return Names(parent=self)

    def _is_reserved(self, name: str) -> bool:
        return name in self._reserved or bool(self._parent and self._parent._is_reserved(name))

    def __contains__(self, name: str) -> bool:
        return name in self._taken or bool(self._parent and name in self._parent)

    def fresh(self, wanted: str, *alternatives: str) -> str:
        """The first of the names that is free, or else the first with a suffix."""
        spellings = [_identifier(text) for text in (wanted, *alternatives)]
        name = next((s for s in spellings if s not in self and not self._unusable(s)), None)
        stem = spellings[0] + ("_" if self._unusable(spellings[0]) else "")
        name = name or stem
        while name in self:
            self._repeats[stem] = self._repeats.get(stem, 1) + 1
            joint = "_" if stem[0].islower() and not stem.endswith("_") else ""
            name = f"{stem}{joint}{self._repeats[stem]}"
        self._taken.add(name)
        return name

    def variable(self, wanted: str, *alternatives: str) -> str:
        """A fresh name that starts in lower case, and so cannot hide a class."""
        spellings = (_identifier(text) for text in (wanted, *alternatives))
        return self.fresh(*(snake(s) if s[0].isupper() else s for s in spellings))

    def _unusable(self, name: str) -> bool:
        return keyword.iskeyword(name) or self._is_reserved(name) or bool(_DERIVED.search(name))


class PrefixedNames(Names):
    """The classes of one function in a module that holds several. None can be another's."""

    def __init__(self, prefix: str, stem: str, prefixes: Iterable[str], parent: Names) -> None:
        """A class that is wanted as `stem` gets the bare prefix."""
        super().__init__(parent=parent)
        self._prefix, self._stem = prefix, stem
        self._longer = tuple(other for other in prefixes if len(other) > len(prefix))

    def fresh(self, wanted: str, *alternatives: str) -> str:
        own = "" if wanted == self._stem else wanted
        joint = "_" if (self._prefix + own).startswith(self._longer) else ""
        return super().fresh(self._prefix + joint + own)


def _identifier(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]+", "_", text).strip("_")[:80] or "value"
    return f"n{name}" if name[0].isdigit() else name
