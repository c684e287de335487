"""Time TruFor's and MVSS-Net's networks, with random weights, on one thread. Run it in the peers' environment."""

import contextlib
import importlib.util
import json
import sys
import types
from pathlib import Path

import torch
from timing import seconds


def main():
    # Empty packages skip IMDLBenCo's own __init__ files, which import all that it has and needs.
    root = Path(importlib.util.find_spec("IMDLBenCo").origin).parent
    for name, folder in (("IMDLBenCo", root), ("IMDLBenCo.model_zoo", root / "model_zoo")):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(folder)]
    from IMDLBenCo.model_zoo.mvss_net import mvssnet
    from IMDLBenCo.model_zoo.trufor import config
    from IMDLBenCo.model_zoo.trufor.cmx.builder_np_conf import myEncoderDecoder

    mvssnet.model_zoo.load_url = lambda _: {}  # no download
    config.update_config(config._C, None, str(root / "statics/model_zoo/configs/trufor.yaml"))
    trufor, mvss = myEncoderDecoder(cfg=config._C).eval(), mvssnet.MVSSNet().eval()
    photo, mask = torch.rand(1, 3, 512, 512), torch.zeros(1, 1, 512, 512)
    torch.set_num_threads(1)
    with torch.no_grad():
        return {
            "TruFor": seconds(lambda: trufor(photo), 3),
            "MVSS-Net": seconds(lambda: mvss(photo, mask, mask, torch.zeros(1)), 3),
        }


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        measured = main()
    print(json.dumps(measured))
