import pytest

from pua_lib import PuaError, load_policy
from pua_lib.policies import presets


def write(folder, text, name="mine.toml", encoding="utf-8"):
    (folder / name).write_text(text, encoding=encoding)
    return folder / name


def test_every_preset_loads_under_its_name():
    assert {"pua", "pua-3.2", "pua-3.5", "pua-next", "pi-light", "pi-pua-x"} <= set(presets())
    assert [load_policy(name).name for name in presets()] == presets()


def test_the_default_is_stuck():
    assert load_policy() == load_policy("default") == load_policy("stuck")


@pytest.mark.parametrize(
    ("text", "base"),
    [
        ("", "pua"),
        ("version = 1", "pua"),
        ('version = 1\nextends = "default"', "pua"),
        ('version = 1\nextends = "stuck"', "stuck"),
        ("version = 2", "stuck"),
        ('version = 2\nextends = "default"', "stuck"),
    ],
)
def test_a_saved_file_keeps_its_meaning(tmp_path, text, base):
    assert load_policy(write(tmp_path, text))._replace(name=base) == load_policy(base)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_extends_a_file_that_extends_a_preset(tmp_path, encoding):
    write(tmp_path, 'extends = "pua-3.5"\npressure.levels = [3, 5, 7, 9]', "team.toml")
    mine = write(tmp_path, 'extends = "team.toml"\nenforcement = "observe"', encoding=encoding)
    policy = load_policy(mine)
    assert (policy.name, policy.enforcement) == ("mine", "observe")
    assert (policy.pressure.levels, policy.pressure.detector) == ((3, 5, 7, 9), "pua-3.5")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pressure.levles = [1]", "unknown key pressure.levles; did you mean levels?"),
        ("pressure.levels = [5, 4, 3, 2]", "pressure.levels must be four rising numbers"),
        ("pressure.levels = [1, 2, 3, nan]", "pressure.levels[3] must be a number"),
        ("pressure.debounce_seconds = true", "pressure.debounce_seconds must be a number"),
        ("pressure.debounce_seconds = -1", "pressure.debounce_seconds must be 0 or more"),
        ('pressure.tools = ["bash"]', "pressure.tools[0] must be one of shell, edit"),
        ('guard.exclusions = "tests"', "guard.exclusions must be a list"),
        ('enforcement = "loud"', "enforcement must be one of observe, suggest, enforce"),
        ("pressure = 3", "pressure must be a table"),
        ("version = 3", "version is 3"),
        ('extends = "pua-3.6"', "policy pua-3.6 is neither a file nor a preset"),
        ('extends = "mine.toml"', "extends itself"),
        ("[pressure\n", "line 1"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="lists"),
        pytest.param("a = " + "{a = " * 5000, "nested too deeply", id="tables"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(PuaError) as raised:
        load_policy(write(tmp_path, text))
    assert message in str(raised.value)
    assert "mine.toml" in str(raised.value)
