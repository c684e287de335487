#!/usr/bin/env bash
# Trains the default network, cue-net, in two processes. Run it again to go on after a stop.
#
# usage: recipes/cue-net/train.sh TRAINING_PHOTOS TRAINING_PAGES WORK_FOLDER
set -euo pipefail
[ $# = 3 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
pages=$2 work=$3
photos=$work/photos fills=$work/fills large_fills=$work/large-fills

# A folder is made under another name and then moved, so a stop leaves none half made.
once() {
  local folder=$1
  shift
  [ ! -d "$folder" ] || return 0
  rm -rf "$work/partial"
  "$@"
  mkdir -p "$(dirname "$folder")"
  mv "$work/partial/$(basename "$folder")" "$folder"
}

stage() {
  local name=$1
  shift
  torchrun --nproc-per-node 2 -m forensic_cli train-teacher --photos "$photos" --held-out 0.03 --bce-weight 0.4 \
    --view-side 448 --calibration-photos 0 --resume --out "$work/$name.safetensors" "$@"
}

copy_photos() { mkdir -p "$work/partial" && cp -RL "$1" "$work/partial/photos"; }

once "$photos" copy_photos "$1"
for painter in latent:720 inpainter:700 shuffled:700 transposed:700; do
  once "$fills/${painter%:*}" forensic redraw --photos "$1" --out-dir "$work/partial" --painter "${painter%:*}" \
    --count "${painter#*:}" --window 224
done
once "$large_fills/latent" forensic redraw --photos "$1" --out-dir "$work/partial" --painter latent --count 290 --seed 1
for painter in inpainter shuffled transposed; do
  ln -sfn "../fills/$painter" "$large_fills/$painter"
done

stage 1 --steps 800 --schedule constant
stage 2 --init "$work/1.safetensors" --seed 1 --steps 2700 --final-crop 336
once "$photos/hard" python "$(dirname "$0")/mine.py" "$work/2.safetensors" "$photos" "$work/partial/hard"
stage 3 --init "$work/2.safetensors" --seed 2 --steps 700 --batch-size 6 --crop 140 --final-crop 224

brisk=(--fills "$fills" --learning-rate 1e-3 --encoder-learning-rate 3e-4)
gentle=(--fills "$fills" --learning-rate 8e-4 --encoder-learning-rate 2.5e-4)
stage 4 --init "$work/3.safetensors" --seed 3 "${brisk[@]}" --steps 110 --batch-size 3 --crop 336
stage 5 --init "$work/4.safetensors" --seed 4 "${brisk[@]}" --steps 3250 --batch-size 16 --crop 126 --schedule constant
stage 6 --init "$work/5.safetensors" --seed 5 "${gentle[@]}" --steps 720 --batch-size 16 --crop 140 --schedule constant
stage 7 --init "$work/6.safetensors" --seed 6 "${gentle[@]}" --steps 670 --batch-size 6 --crop 336 --averaging 0.99
stage 8 --init "$work/7.safetensors" --seed 7 "${gentle[@]}" --steps 2600 --schedule constant
stage 9 --init "$work/8.safetensors" --seed 8 --fills "$large_fills" --learning-rate 6e-4 --encoder-learning-rate 2e-4 \
  --steps 900 --batch-size 6 --crop 336 --final-crop 448

# The model from before the fills is the best on splices, so it gets a share.
python "$(dirname "$0")/average.py" "$work/mean.safetensors" \
  "$work/9.safetensors" 44 "$work/7.safetensors" 44 "$work/2.safetensors" 12

closing=(--fills "$large_fills" --batch-size 6 --crop 336)
stage 10 --init "$work/mean.safetensors" --seed 9 "${closing[@]}" --learning-rate 4e-4 --encoder-learning-rate 1.2e-4 \
  --steps 280 --averaging 0.98
stage 11 --init "$work/10.safetensors" --seed 10 "${closing[@]}" --learning-rate 5e-4 --encoder-learning-rate 1.6e-4 \
  --steps 1900 --averaging 0.995
stage cue-net --init "$work/11.safetensors" --seed 11 --fills "$large_fills" --pages "$pages" --batch-size 4 --crop 336 \
  --learning-rate 3e-4 --encoder-learning-rate 1e-4 --steps 1300
