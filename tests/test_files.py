from concurrent.futures import ThreadPoolExecutor

from tenet.files import save_file


def test_writers_of_one_file_do_not_trip_over_each_other(tmp_path):
    versions = [b"%03d" % number * 5000 for number in range(200)]
    with ThreadPoolExecutor(8) as writers:
        list(writers.map(lambda data: save_file(tmp_path / "shared", data), versions))

    assert [path.read_bytes() in versions for path in tmp_path.iterdir()] == [True]
