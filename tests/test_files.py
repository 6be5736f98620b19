import json

import pytest

from pua_lib import files


@pytest.mark.parametrize("tail", [b"", b'{"cut', b'{"a":1}', '{"a":"中'.encode()[:-1], b"\0" * 9])
@pytest.mark.parametrize("start", [b"", b'{"a":0}\n', b'\xef\xbb\xbf{"a":0}\r\n'])
def test_an_appended_row_gets_a_line_of_its_own(tmp_path, start, tail):
    (file := tmp_path / "rows.jsonl").write_bytes(start + tail)
    files.append(file, {"b": 2})
    assert file.read_bytes() == start + tail + b"\n" * bool(tail) + b'{"b":2}\n'


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_no_row_goes_where_it_could_not_be_read(tmp_path, encoding):
    (file := tmp_path / "rows.jsonl").write_text('{"a":0}\n', encoding)
    with pytest.raises(OSError, match="save it as UTF-8"):
        files.append(file, {"b": 2})
    assert json.loads(file.read_text(encoding)) == {"a": 0}
