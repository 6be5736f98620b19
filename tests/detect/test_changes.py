import pytest

from pua_lib import Monitor

FAILED = "FAILED test_a.py::test_b - assert 1 == 2"


@pytest.mark.parametrize(
    ("path", "old", "new", "weakens"),
    [
        ("test_a.py", "def test_b(self):", "@unittest.expectedFailure\ndef test_b(self):", True),
        ("cypress/e2e/cart.cy.ts", "it('sums'", "it.skip('sums'", True),
        ("src/__tests__/cart.js", "it('sums', () => {", "it('sums', { skip: true }, () => {", True),
        ("spec/cart_spec.rb", "it 'sums' do", "it 'sums' do\n  pending 'later'", True),
        ("tests/cart.cpp", "REQUIRE(sum == 2);", "", True),
        ("src/cart.rs", "assert_eq!(sum, 2);", "", True),
        ("test_a.py", "assert total == 42", "assert total > 0", True),
        ("test_a.py", "assert total == 42", "assert total in (41, 42)", True),
        ("a.test.ts", "expect(n).toBe(3)", "expect(n).toBeGreaterThan(0)", True),
        ("a_test.go", 'assert.Equal(t, "a b", s)', 'assert.Contains(t, s, "a")', True),
        ("a.test.mjs", 'assert.equal(s, "a b")', "assert.match(s, /a/)", True),
        ("a.test.ts", "expect(n).toBe(3)", "expect(n).not.toBeNull()", True),
        ("test_a.py", "assert total == 42", "assert total", True),
        ("test_a.py", "assert total > 1", "assert total > 2", False),
        ("test_a.py", 'assert said == "a"', 'assert said == "a or b"', False),
        ("src/cart.rs", 'let n = read().expect("a number");', "let n = read()?;", False),
        ("docs/spec/cart.md", "Should sum the items", "Sums the items", False),
        ("/home/user/test-shop/cart.py", "assert items", "", False),
        ("test_a.py", "a", "a\n@pytest.mark.skipif(NT)\ndef test_new():\n    assert b", False),
    ],
)
def test_which_edits_weaken_a_test(path, old, new, weakens):
    (monitor := Monitor()).call("pytest", exit_code=1, output=FAILED)
    assert monitor.call(kind="edit", paths=[path], outcome="ok", old=old, new=new).nudge == weakens


def test_a_line_that_is_appended_again_is_not_the_same_write():
    monitor = Monitor()
    assert not any(monitor.call("echo '' >> notes.txt", exit_code=0).nudge for _ in range(3))
