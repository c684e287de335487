#!/usr/bin/env bash
# Trains the scout. Run it again to go on after a stop.
#
# usage: recipes/scout.sh TRAINING_PHOTOS TRAINING_PAGES WORK_FOLDER
set -euo pipefail
[ $# = 3 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
train=(forensic train-teacher --photos "$1" --pages "$2" --held-out 0.03 --crop 256 --final-crop 384 --batch-size 12
  --averaging 0.99 --resume)

"${train[@]}" --arch scout --steps 3000 --learning-rate 3e-3 --encoder-learning-rate 1.5e-3 --out "$3/first.safetensors"
"${train[@]}" --init "$3/first.safetensors" --seed 1 --steps 1800 --learning-rate 2e-3 --encoder-learning-rate 1e-3 \
  --out "$3/scout.safetensors"
