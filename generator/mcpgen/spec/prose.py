"""Descriptions, cut to what a model or a terminal needs."""

import re

_MARKUP = re.compile(r"</?(?:p|b|i|em|strong|code|br|ul|li|a)\b[^<>]*>|\[([^][]+)\]\([^()]*\)")


def first_sentence(text: str, limit: int = 200) -> str:
    plain = _MARKUP.sub(lambda found: found[1] or "", text[:2000])
    paragraph = " ".join(plain.strip().split("\n\n")[0].split())
    sentence = re.split(r"(?<=[a-z0-9)`]{2}[.!?])\s+(?=[A-Z\[*])", paragraph, maxsplit=1)[0]
    return sentence if len(sentence) <= limit else sentence[: limit - 3].rsplit(" ", 1)[0] + "..."
