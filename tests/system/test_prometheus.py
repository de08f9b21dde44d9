"""A real Prometheus scrapes the exporter, and its answers equal the NameNode's own listing."""

from collections import Counter
from pathlib import PurePosixPath

import pytest

from harness import DATA, Exporter, Prometheus, checkpoints, copy_checkpoint, copy_trend, run, truth

SMALL_FILE_LIMIT = 30_000_000


def small_files(image):
    return [row for row in truth(image) if row["kind"] == "file" and int(row["bytes"]) <= SMALL_FILE_LIMIT]


def small_files_at_depth(image, depth):
    """The recursive count of each directory at that depth that holds any."""
    paths = (PurePosixPath(row["path"]) for row in small_files(image))
    return Counter(str(path.parents[-1 - depth]) for path in paths if len(path.parents) > depth)


def assert_top_20(prometheus, image, depth):
    rows = prometheus.query(f'topk(20, hdfs_directory_small_files{{depth="{depth}"}}) > 0')
    answer = {labels["path"]: count for labels, count in rows}
    expected = small_files_at_depth(image, depth)
    # Which directories make the cut in a tie for 20th place is Prometheus's choice.
    assert sorted(answer.values(), reverse=True) == [count for _, count in expected.most_common(20)]
    assert answer == {path: expected[path] for path in answer}
    return answer


def test_top_directories_follow_each_new_checkpoint(start, tmp_path):
    prometheus = start(Prometheus(start(Exporter(tmp_path))))

    def top_20_once_copied(number):
        image = copy_trend(number, tmp_path)
        prometheus.wait_until_scraped(image)
        return assert_top_20(prometheus, image, depth=2)

    before, after = top_20_once_copied(1), top_20_once_copied(4)
    assert "/user/alice" in before and "/user/alice" not in after
    assert after["/warehouse/sales.db"] == before["/warehouse/sales.db"] + 12_000


def test_odd_paths_and_users_reach_prometheus_unchanged(start, tmp_path):
    (image,) = checkpoints(DATA / "features")
    copy_checkpoint(image, tmp_path)
    prometheus = start(Prometheus(start(Exporter(tmp_path))))
    prometheus.wait_until_scraped(image)

    assert_top_20(prometheus, image, depth=2)
    names = {labels["path"] for labels, _ in prometheus.query('hdfs_directory_small_files{parent="/names"}')}
    assert names == {path for path in small_files_at_depth(image, 2) if path.startswith("/names/")}
    users = {labels["user"]: count for labels, count in prometheus.query("hdfs_user_small_files > 0")}
    assert users == Counter(row["user"] for row in small_files(image))
    assert prometheus.query("sum(hdfs_directory_exclusive_small_files)") == [({}, len(small_files(image)))]


def assert_well_formed(exposition):
    run("promtool", "check", "metrics", input=exposition)
    # Prometheus drops a repeated series without a word, and promtool does not look for one.
    series = Counter(line.rsplit(" ", 1)[0] for line in exposition.split("\n") if line.startswith("hdfs_"))
    assert max(series.values()) == 1, series.most_common(3)


def test_golden_metrics_pass_promtool():
    assert_well_formed((DATA / "features/metrics.txt").read_bytes().decode())


@pytest.mark.parametrize("fixture", ["empty", "features"])
def test_live_metrics_pass_promtool(start, tmp_path, fixture):
    exporter = start(Exporter(tmp_path))
    assert_well_formed(exporter.metrics())
    (image,) = checkpoints(DATA / fixture)
    exporter.wait_until_serving(copy_checkpoint(image, tmp_path))
    assert_well_formed(exporter.metrics())


def test_growth_and_jumps_pass_promtool(start, tmp_path):
    exporter = start(Exporter(tmp_path))
    for number in (3, 4):
        exporter.wait_until_serving(copy_trend(number, tmp_path))
    assert "\nhdfs_small_files_jump{" in exporter.metrics()
    assert_well_formed(exporter.metrics())
