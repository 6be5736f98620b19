import pytest

import pua_lib
from tests.samples import Claude, Codex

SOURCES = ["billing/tax/rates.py", "billing/tax/rounding.py"]


def claude(folder, *files):
    log = Claude(cwd=folder).prompt("Go")
    for file in files:
        log.call("Read", {"file_path": f"{folder}/{file}"}, "text")
    return log


def codex(folder, remote):
    return Codex(folder.replace("/", "-"), cwd=folder, meta={"git": {"repository_url": remote}})


@pytest.fixture
def group(tmp_path):
    def names(*logs):
        for at, log in enumerate(logs):
            text = log.prompt(f"Task {at}").text().replace("session-1", f"session-{at}")
            (tmp_path / f"{at}.jsonl").write_text(text)
        plain, bare = (pua_lib.load(tmp_path, no_text=flag).sessions for flag in (False, True))
        assert plain.repository.nunique() == bare.repository.nunique()
        return sorted(plain.repository.unique())

    return names


def test_clones_and_worktrees_are_one(group):
    folders = [
        "/home/ann/src/shop",
        "/Users/bob/shop/.worktrees/bob/fix",
        "/Users/bob/shop/.claude/worktrees/agent-1",
        "/home/cy/shop.worktrees/docs",
        "/home/cy/.codex/worktrees/1a2b/shop",
        "C:\\Users\\dee\\shop",
    ]
    assert group(*map(claude, folders), claude("/home/ann/src/blog")) == ["blog", "shop"]


def test_a_remote_joins_any_folders_and_parts_namesakes(group):
    assert group(
        codex("/a/api", "git@example.org:acme/api.git"),
        codex("/b/checkout-2", "https://example.org/Acme/api"),
        codex("/c/api", "https://example.org/other/api.git"),
        claude("/b/checkout-2"),
    ) == ["acme/api", "other/api"]


def test_shared_source_files_join_a_renamed_clone(group):
    logs = claude("/a/shop", *SOURCES), claude("/b/shop", "README.md")
    assert group(*logs, claude("/c/try-taxes", *SOURCES)) == ["shop"]


def test_a_frameworks_files_and_copied_scripts_join_nothing(group):
    files = ["src/app/page.tsx", "src/app/layout.tsx", "src/components/Header.tsx"]
    files += ["src/components/Footer.tsx", "tasks/lint/go.sh", "tasks/lint/docs.sh"]
    assert group(claude("/a/shop", *files), claude("/a/blog", *files)) == ["blog", "shop"]


def test_namesakes_with_nothing_in_common_stay_apart(group):
    one, other = ([f"{top}/{n}.py" for n in range(5)] for top in ("ledger", "routes"))
    assert group(claude("/a/api", *one), claude("/b/api", *other)) == ["/a/api", "/b/api"]


def test_a_subfolder_of_a_project_belongs_to_it(group):
    inside = [claude("/home/ann/shop/apps/web"), claude("/home/ann/shop/apps/web")]
    assert group(*inside, claude("/home/ann/shop", "package.json")) == ["shop"]


def test_a_folder_that_only_holds_projects_does_not_join_them(group):
    above = [claude("/home/ann", "package.json"), claude("/home/ann/code", "notes.md")]
    assert {"blog", "shop"} < {
        *group(*above, *map(claude, ["/home/ann/code/shop", "/home/ann/code/blog"]))
    }


@pytest.mark.parametrize("name", ["backend", "shop"])
@pytest.mark.parametrize("files", [[], ["README.md", "src/main.py", "app/models.py"]])
def test_one_persons_namesakes_need_evidence(group, name, files):
    folders = [f"/home/ann/{client}/{name}" for client in ("acme", "globex")]
    logs = [claude(folder, *files) for folder in folders]
    assert group(*logs) == [f"~/acme/{name}", f"~/globex/{name}"]
    assert group(*logs, claude(f"{folders[1]}/.worktrees/fix")) == [name, f"~/acme/{name}"]


def test_two_clones_that_share_a_source_file_are_one(group):
    clones = (claude(f"/home/ann/{each}/backend", "src/invoices.py") for each in ("a", "review"))
    assert group(*clones) == ["backend"]


def test_a_common_name_joins_two_people_only_at_the_same_path(group):
    folders = ["/home/ann/acme/api", "/home/bob/acme/api", "/home/cy/globex/api"]
    assert group(*map(claude, folders)) == ["api", "~/globex/api"]


def test_other_stacks_at_the_same_path_get_names_of_their_own(group):
    logs = claude("/home/ann/shop", "go.mod"), claude("/home/bob/shop", "Gemfile")
    assert group(*logs) == ["~/shop", "~/shop (2)"]


def test_a_remote_is_its_whole_path(group):
    assert group(
        codex("/a/api", "https://example.org/acme/core/api.git"),
        codex("/b/api", "ssh://git@example.org:2222/acme/core/api"),
        codex("/c/api", "git@example.org:globex/core/api.git"),
    ) == ["acme/core/api", "globex/core/api"]


def test_a_tools_worktrees_go_by_the_repository_above_them(group):
    folders = ["/home/ann/.warp/worktrees/shop/issue-3", "/home/ann/shop"]
    assert group(*map(claude, folders)) == ["shop"]
