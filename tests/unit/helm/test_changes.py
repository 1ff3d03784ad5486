import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.changes import names_used


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ('{{- $s := (lookup "v1" "Secret" "" "") }}', "lookup"),
        ("{{now|quote}}", "now"),
        ('{{ print "}}"\n  (uuidv4) }}', "uuidv4"),
        ("{{ print '\"' uuidv4 }}", "uuidv4"),
        ('{{/* " */}}{{ randAlpha 3 }} "', "randAlpha"),
        ('{{ tpl "{{ randAlpha 3 }}" . }}', "randAlpha"),
        ("{{ $.Release.Revision }}", "Revision"),
        ('{{ index . "Release" "IsUpgrade" }}', "IsUpgrade"),
        ("{{ toJson .Release }}", "Release"),
        ('{{ if .Capabilities.APIVersions.Has "a/v1" }}', "Capabilities"),
        ("{{ keys .Values.a | first }}", "keys"),
    ],
)
def test_a_call_is_found(template, name):
    assert name in names_used(template)


@pytest.mark.parametrize(
    "template",
    [
        "now: {{ .Values.lookup }} lookup",
        "{{- /* lookup }} {{ now */ -}}",
        "{{ $now }}{{ .Release.Name }}",
        '{{ required "set it now" .Values.keys }}',
        "{{ keys .Values.a | sortAlpha }}",
    ],
)
def test_the_same_word_elsewhere_is_no_call(template):
    assert not names_used(template) & {"now", "lookup", "Release", "keys"}
