from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.plugins import parse_table


def test_a_description_of_several_lines_is_one_plugin():
    table = "NAME \tVERSION\tDESCRIPTION\nhello\t1.0.0  \tone\n     \t       \ttwo\n"
    assert parse_table(table) == [{"name": "hello", "version": "1.0.0", "description": "one"}]
