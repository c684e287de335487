import subprocess
import sys
from pathlib import Path

GATHER = Path(__file__).parents[1] / "recipes" / "generated" / "gather.py"


def test_gathering_finds_deleted_pictures_and_reports_lost_ones(tmp_path):
    (repository := tmp_path / "host" / "owner" / "shop").mkdir(parents=True)

    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
        return subprocess.check_output(command, cwd=repository, text=True).strip()

    (repository / "a.png").write_bytes(b"picture")
    git("init")
    blob = git("hash-object", "a.png")
    for step in ("add", "rm"):
        git(step, "a.png")
        git("commit", "-m", step)
    rows = [f"owner/shop\tgenerated\tflux\t{name}.png\n" for name in (blob, "0" * 40)]
    (tmp_path / "list.tsv").write_text("repository\tlabel\tkind\tblob\n" + "".join(rows))

    done = subprocess.run([sys.executable, GATHER, "out", "list.tsv", "host"], cwd=tmp_path, stdout=subprocess.PIPE)

    assert (done.returncode, done.stdout) == (1, b"owner/shop: 1 of 2\n")
    assert [file.read_bytes() for file in (tmp_path / "out/generated/flux/owner+shop").iterdir()] == [b"picture"]
