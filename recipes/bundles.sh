#!/usr/bin/env bash
# Fits the bundles in weights/ to the networks there. Run it from a checkout that is installed with pip install -e.
#
# usage: recipes/bundles.sh TRAINING_PHOTOS TRAINING_PAGES CALIBRATION_PHOTOS CALIBRATION_PAGES CACHE
set -euo pipefail
[ $# = 5 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
weights=$(dirname "$0")/../weights
fit=(forensic fit --study-photos "$1" --photos "$3" --pages "$4" --cache "$5" --scout "$weights/scout.safetensors")

"${fit[@]}" --study-pages "$2" --model cue-net --generated-model generated --out "$weights/cue-net.bundle.json"
# The others take the matcher's classifier from the default bundle, and all but the network's readings from the cache.
rm -f "$weights"/{cue-net-fast,d-net}.bundle.json
"${fit[@]}" --study-count 0 --model cue-net-fast --out "$weights/cue-net-fast.bundle.json"
cues=(--detector={copy-move,demosaicing,double-jpeg,jpeg-grid,noise})
"${fit[@]}" --study-count 0 --model d-net "${cues[@]}" --out "$weights/d-net.bundle.json"
rm -f "$weights/generated-large.bundle.json"
forensic models download generated-large
"${fit[@]}" --study-count 0 --generated-model generated-large --out "$weights/generated-large.bundle.json"
