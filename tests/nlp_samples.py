"""Writes made-up output in each NLP tool's format. The CUIs are made up too."""

import json
import re
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr


@dataclass(frozen=True)
class Found:
    cui: str
    start: int
    end: int
    is_negated: bool


CUIS = {"cough": "C9000001", "fever": "C9000002", "chest pain": "C9000003"}


def found_in(text):
    """What a tool would find."""
    matches = re.finditer(rf"\b(no )?({'|'.join(CUIS)})\b", text)
    return [Found(CUIS[match[2]], *match.span(2), bool(match[1])) for match in matches]


def medlee(text):
    findings, tagged, at = [], [], 0
    for number, one in enumerate(found_in(text)):
        findings.append(
            f'<problem v = "x" idref = "p{number}"><certainty v = "{"no" if one.is_negated else "high certainty"}">'
            f'</certainty><parsemode v = "mode1"></parsemode><sid idref = "s1"></sid>'
            f'<code v = "UMLS:{one.cui}_name" idref = "p{number}"></code></problem>\n'
        )
        tagged.append(f'{escape(text[at : one.start])}<phr id = "p{number}">{text[one.start : one.end]}</phr>')
        at = one.end
    return (
        f'<medlee><section c = "report unknown section item"><structured form = "xml">{"".join(findings)}</structured>'
        f'<tt><sent id = "s1">{"".join(tagged)}{escape(text[at:])}</sent></tt></section></medlee>'
    )


def xmi_of(text, *elements):
    return (
        '<?xml version="1.0" encoding="UTF-8"?><xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="cas" '
        f'xmlns:t="types">{"".join(elements)}<cas:Sofa xmi:id="1" sofaString={quoteattr(text)}/></xmi:XMI>'
    )


def xmi(text):
    def units(offset):
        return len(text[:offset].encode("utf-16-le")) // 2

    tokens = (
        f'<t:WordToken sofa="1" begin="{word.start()}" end="{word.end()}"/>' for word in re.finditer(r"\w+", text)
    )
    mentions = (
        f'<t:SignSymptomMention sofa="1" begin="{units(one.start)}" end="{units(one.end)}" '
        f'polarity="{-1 if one.is_negated else 1}" ontologyConceptArr="{number}"/>'
        f'<t:UmlsConcept xmi:id="{number}" cui="{one.cui}" tui="T184" preferredText="name"/>'
        for number, one in enumerate(found_in(text), start=2)
    )
    return xmi_of(text, *tokens, *mentions)


def ctakes_json(text):
    mentions = [
        {"begin": one.start, "end": one.end, "text": text[one.start : one.end], "polarity": -1 if one.is_negated else 1}
        | {"conceptAttributes": [{"cui": one.cui, "tui": "T184", "code": code} for code in "12"]}
        for one in found_in(text)
    ]
    return json.dumps({"SignSymptomMention": mentions}, indent=2)


def mmi(text):
    return "".join(
        f'00000000.tx|MMI|0.46|name|{one.cui}|[sosy]|"name"-text-0-"{text[one.start : one.end]}"-NN-{one.is_negated:d}'
        f"|text|{one.start}/{one.end - one.start}||\n"
        for one in found_in(text)
    )


def lite_json(text):
    return json.dumps(
        [
            {"matchedtext": text[one.start : one.end], "start": one.start, "length": one.end - one.start}
            | {"docid": "00000000.tx", "negated": one.is_negated}
            | {"evlist": [{"conceptinfo": {"cui": one.cui, "preferredname": "name", "semantictypes": ["sosy"]}}]}
            for one in found_in(text)
        ]
    )


def metamap_json(text):
    def phrase(one):
        start, length = str(one.start), str(one.end - one.start)
        candidate = {"CandidateCUI": one.cui, "CandidatePreferred": "name", "SemTypes": ["sosy"]}
        candidate |= {"ConceptPIs": [{"StartPos": start, "Length": length}], "Negated": f"{one.is_negated:d}"}
        words = {"PhraseText": text[one.start : one.end], "PhraseStartPos": start, "PhraseLength": length}
        return words | {"Mappings": [{"MappingCandidates": [candidate]}] * 2}

    utterance = {"PMID": "00000000", "Phrases": [phrase(one) for one in found_in(text)]}
    return "/opt/bin/metamap --JSONn\n" + json.dumps({"AllDocuments": [{"Document": {"Utterances": [utterance]}}]})


def medcat(text):
    entities = {
        number: {"cui": one.cui, "pretty_name": "name", "type_ids": ["T184"], "start": one.start, "end": one.end}
        | {"source_value": text[one.start : one.end]}
        | {"meta_anns": {"Presence": {"value": str(not one.is_negated), "confidence": 0.9}}}
        for number, one in enumerate(found_in(text))
    }
    return json.dumps({"entities": entities, "tokens": []})


def plain_table(text, note_ids=("a",)):
    rows = [
        f"{one.cui},symptom,{one.start},{one.end},{text[one.start : one.end]},{one.is_negated}\n"
        for one in found_in(text)
    ]
    header = "note_id,concept_id,category,start_char,end_char,text,is_negated\n"
    return header + "".join(f"{note_id},{row}" for note_id in note_ids for row in rows)


def note_nlp(text, note_ids=("a",)):
    rows = [
        f"{one.cui[1:]},{one.start},{text[one.start : one.end]},{'N' if one.is_negated else 'Y'}\n"
        for one in found_in(text)
    ]
    header = "note_id,note_nlp_concept_id,offset,lexical_variant,term_exists\n"
    return header + "".join(f"{note_id},{row}" for note_id in note_ids for row in rows)


# Each writer, with the suffix of its files.
WRITERS = {
    medlee: ".txt.xml",
    xmi: ".txt.xmi",
    ctakes_json: ".json",
    mmi: ".mmi",
    lite_json: ".json",
    metamap_json: ".txt.out",
    medcat: ".json",
    plain_table: ".csv",
    note_nlp: ".csv",
}
