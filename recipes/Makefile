# Makes the shipped models. Run it again to go on after a stop. See README.md.
#
#   make -f recipes/Makefile DATA=data WORK=work [-j CORES] [TARGET]

ifeq ($(and $(DATA),$(WORK)),)
$(error give DATA and WORK: see recipes/README.md)
endif

PYTHON ?= python
SHRINK ?= 1
export OMP_NUM_THREADS ?= 1

here := $(dir $(lastword $(MAKEFILE_LIST)))
data := $(abspath $(DATA))
work := $(abspath $(WORK))
forensic := $(PYTHON) -m forensic_cli
kinds := splice copy-move inpaint

# SHRINK divides every count, for a trial.
count = $(shell echo $$((($(1) + $(SHRINK) - 1) / $(SHRINK))))

# A checkpoint exists long before its run ends, so a stamp says that a step is done.
vpath %.done $(work)
stamp = touch $(work)/$@

.PHONY: all
all: teacher.done $(kinds:%=%.done) d-net.done

# Material

painters := latent-sdxl latent-sd latent inpainter shuffled transposed
latent-sdxl := latent --autoencoder stabilityai/sdxl-vae --window 128 --count $(call count,3000) --seed 2
latent-sd := latent --window 128 --count $(call count,2000) --seed 3
latent := latent --count $(call count,200) --seed 1
small = $(1) --count $(call count,500) --steps $(call count,2500)

fills-%.done:
	rm -rf $(work)/partial/$* $(work)/fills/$*
	$(forensic) redraw --photos $(data)/train/photos --out-dir $(work)/partial/$* --painter $(or $($*),$(call small,$*))
	mkdir -p $(work)/fills && mv $(work)/partial/$*/* $(work)/fills/$*
	$(stamp)

edits.done: $(painters:%=fills-%.done)
	$(PYTHON) $(here)edits.py $(data)/pictures/train $(work)/edits/edited
	ln -sf $(painters:%=../fills/%) $(work)/edits/
	$(stamp)

photos.done:
	$(PYTHON) $(here)outline.py $(data)/train/photos/modern $(work)/photos/outlined
	ln -sf $(filter-out %/modern,$(wildcard $(data)/train/photos/*)) $(work)/photos/
	$(stamp)

material := --photos $(work)/photos --pages $(data)/train/pages --held-out 0.03 --calibration-photos 0
material += --resume $(if $(CACHE),--cache $(CACHE))
train = $(forensic) $(1) $(material) --out $(work)/$(basename $@).safetensors --steps $(call count,$(2))
cue-net := --bce-weight 0.4 --view-side 448 --int8
fills := --fills $(work)/edits
from = --init $(work)/$(basename $<).safetensors

# Teachers

# Small crops teach most of it, and cost least.
brisk := --batch-size 12 --schedule constant --learning-rate 1e-3 --encoder-learning-rate 3e-4 --averaging 0.998

teacher-1.done: photos.done
	$(call train,train-teacher,6000) $(cue-net) $(brisk) --encoder dinov2-base --blocks 12 --width 64 --crop 126 \
	  --adapter-rank 24 --validate-every 1000
	$(stamp)

teacher-2.done: teacher-1.done edits.done
	$(call train,train-teacher,8500) $(cue-net) $(brisk) $(fills) $(from) --seed 1 --crop 140 \
	  --adapter-rank 24 --validate-every 1000
	$(stamp)

teacher.done: teacher-2.done
	$(call train,train-teacher,4400) $(cue-net) $(fills) $(from) --seed 2 --crop 252 --final-crop 392 --batch-size 6 \
	  --learning-rate 6e-4 --encoder-learning-rate 1.8e-4 --adapter-rank 16 --validate-every 900
	$(stamp)

$(kinds:%=%.done): %.done: teacher.done
	$(call train,train-teacher,1500) $(cue-net) $(fills) $(from) --seed 3 --kind $* \
	  --learning-rate 6e-4 --encoder-learning-rate 2.5e-4
	$(stamp)

# D-Net

d-net.done: photos.done
	$(call train,train-teacher,30000) --arch d-net --details --crop 96 --batch-size 32 --dice-weight 0.3 --edited-weight 4 \
	  --learning-rate 2e-3 --schedule decay --weight-decay 0.02 --averaging 0.998 --validate-every 2000 --validation-samples 1600
	$(stamp)
