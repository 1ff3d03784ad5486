"""Hypothesis strategies whose values collide often enough to be interesting."""

from hypothesis import strategies as st

keys = st.sampled_from("abcd")
scalars = st.one_of(st.booleans(), st.integers(0, 2), st.sampled_from(["x", "y", ""]))
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8)
mappings = st.dictionaries(keys, values)

label_keys = st.sampled_from(["a", "b", "example.test/c"])
label_values = st.sampled_from(["1", "2", "x-y", ""])
labels = st.dictionaries(label_keys, label_values)
_sets = st.lists(label_values.filter(bool), min_size=1, max_size=2).map(", ".join)
requirements = st.one_of(
    st.builds("{}{}".format, st.sampled_from(["", "!"]), label_keys),
    st.builds("{}{}{}".format, label_keys, st.sampled_from(["=", "==", "!=", " = "]), label_values),
    st.builds("{} {} ({})".format, label_keys, st.sampled_from(["in", "notin"]), _sets),
    st.builds("{}{}1".format, label_keys, st.sampled_from("<>")),
)
selectors = st.lists(requirements, min_size=1, max_size=3).map(",".join)
