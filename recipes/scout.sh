#!/usr/bin/env bash
# Trains the scout. Run it again to go on after a stop.
#
# usage: recipes/scout.sh TRAINING_PHOTOS TRAINING_PAGES WORK_FOLDER
set -euo pipefail
[ $# = 3 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
train=(forensic train-teacher --photos "$1" --pages "$2" --held-out 0.03 --final-crop 384 --batch-size 12 --resume)

"${train[@]}" --arch scout --crop 256 --steps 3000 --learning-rate 3e-3 --encoder-learning-rate 1.5e-3 --averaging 0.99 \
  --out "$3/1.safetensors"
train+=(--learning-rate 2e-3 --encoder-learning-rate 1e-3)
"${train[@]}" --init "$3/1.safetensors" --seed 1 --crop 256 --steps 1800 --averaging 0.99 --out "$3/2.safetensors"
"${train[@]}" --init "$3/2.safetensors" --seed 2 --crop 320 --steps 3400 --averaging 0.995 --out "$3/scout.safetensors"
