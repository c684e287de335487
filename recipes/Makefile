# Makes WORK/weights: every model, and its bundle. Run it again to go on after a stop. See README.md.
#
#   make -f recipes/Makefile DATA=data WORK=work [-j CORES] [TARGET]

ifeq ($(and $(DATA),$(WORK)),)
$(error give DATA and WORK: see recipes/README.md)
endif

PYTHON ?= python
SHRINK ?= 1
STUDY ?= 2700
export OMP_NUM_THREADS ?= 1

here := $(dir $(lastword $(MAKEFILE_LIST)))
data := $(abspath $(DATA))
work := $(abspath $(WORK))
weights := $(work)/weights
cache := $(abspath $(or $(CACHE),$(work)/cache))
forensic := $(PYTHON) -m forensic_cli
kinds := splice copy-move inpaint

# SHRINK divides every count, for a trial.
count = $(shell echo $$((($(1) + $(SHRINK) - 1) / $(SHRINK))))

# A checkpoint exists long before its run ends, so a stamp says that a step is done.
vpath %.done $(work)
stamp = touch $(work)/$@
model = $(work)/$(basename $(notdir $(1))).safetensors

.PHONY: all
all: $(addsuffix .bundle.done,cue-net cue-net-large cue-net-fast d-net generated-large)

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

# Cue-Net learns from those that are quick to make or as large as its crops, and from real edits.
pasted := latent inpainter shuffled transposed
edits.done: $(pasted:%=fills-%.done)
	mkdir -p $(work)/edits
	$(PYTHON) $(here)edits.py $(data)/pictures/train $(work)/edits/edited
	ln -sf $(pasted:%=../fills/%) $(work)/edits/
	$(stamp)

photos.done:
	$(PYTHON) $(here)outline.py $(data)/train/photos/modern $(work)/photos/outlined
	ln -sf $(filter-out %/modern,$(wildcard $(data)/train/photos/*)) $(work)/photos/
	$(stamp)

# $(call train,COMMAND,STEPS,OPTIONS)
define train
$(forensic) $(1) --photos $(work)/photos --pages $(data)/train/pages --held-out 0.03 --calibration-photos 0 \
  --cache $(cache) --resume --out $(call model,$@) --steps $(call count,$(2)) $(3) $(TRAINING)
$(stamp)
endef
from = --init $(call model,$<)
cue-net := --bce-weight 0.4 --view-side 448 --int8 --validate-every 1000
fills := --fills $(work)/edits
# Small crops teach most of it, and cost least.
brisk := --batch-size 12 --schedule constant --learning-rate 1e-3 --encoder-learning-rate 3e-4 --averaging 0.998

# Teachers. The generalist's adapters add up to rank 64, which is what a file holds beside its base.

teacher-1.done: photos.done
	$(call train,train-teacher,6000,$(cue-net) $(brisk) --encoder dinov2-base --blocks 12 --width 64 --crop 126 \
	  --adapter-rank 24)

teacher-2.done: teacher-1.done edits.done
	$(call train,train-teacher,8500,$(cue-net) $(brisk) $(fills) $(from) --seed 1 --crop 140 --adapter-rank 24)

teacher.done: teacher-2.done
	$(call train,train-teacher,4400,$(cue-net) $(fills) $(from) --seed 2 --crop 252 --final-crop 392 --batch-size 6 \
	  --learning-rate 6e-4 --encoder-learning-rate 1.8e-4 --adapter-rank 16)

$(kinds:%=%.done): %.done: teacher.done
	$(call train,train-teacher,1200,$(cue-net) $(fills) $(from) --seed 3 --kind $* \
	  --learning-rate 6e-4 --encoder-learning-rate 2.5e-4)

# Students. Asking the teachers costs more than learning does, so one network first learns from the labels alone.
# It is then distilled for a large view and for a small one, on the same crops, whose answers are cached.

taught = $(cue-net) $(fills) $(from) $(foreach kind,$(kinds),--teacher $(call model,$(kind))) --seed 5 \
  --learning-rate 6e-4 --encoder-learning-rate 2e-4

cue-net-1.done: photos.done edits.done
	$(call train,train-teacher,14000,$(cue-net) $(brisk) $(fills) --seed 4 --crop 154)

cue-net-2.done: cue-net-1.done $(kinds:%=%.done)
	$(call train,distill,3000,$(taught) --final-crop 420)

cue-net-fast-2.done: cue-net-1.done cue-net-2.done
	$(call train,distill,3000,$(taught) --view-side 252)

# The others

d-net-1.done: photos.done
	$(call train,train-teacher,24000,--arch d-net --details --crop 96 --batch-size 32 --dice-weight 0.1 \
	  --edited-weight 4 --learning-rate 2e-3 --schedule decay --weight-decay 0.02 --averaging 0.998 \
	  --validate-every 2000 --validation-samples 1600)

scouting := --final-crop 384 --batch-size 12 --learning-rate 2e-3 --encoder-learning-rate 1e-3 --averaging 0.99

scout-1.done: photos.done
	$(call train,train-teacher,3000,$(scouting) --arch scout --crop 256 --learning-rate 3e-3 \
	  --encoder-learning-rate 1.5e-3)

scout-2.done: scout-1.done
	$(call train,train-teacher,1800,$(scouting) $(from) --seed 1 --crop 256)

scout-3.done: scout-2.done
	$(call train,train-teacher,3400,$(scouting) $(from) --seed 2 --crop 320 --averaging 0.995)

generated.done: $(painters:%=fills-%.done)
	$(forensic) models download generated-large
	$(forensic) train-generated $(data)/pictures --fills $(work)/fills --work $(work)/generated \
	  --tracer-steps $(call count,3500) --out $(weights)/generated.safetensors --overwrite
	$(stamp)

# The files as they ship

packed := cue-net-large cue-net cue-net-fast d-net scout
cue-net-large.done: teacher.done
cue-net-large.done: base := dinov2-base
cue-net.done: cue-net-2.done
cue-net-fast.done: cue-net-fast-2.done
d-net.done: d-net-1.done
scout.done: scout-3.done
$(packed:%=%.done):
	$(PYTHON) $(here)pack.py $(call model,$^) $(weights)/$(basename $@).safetensors $(base)
	$(stamp)

shipped = $(weights)/$(1).safetensors

# $(call fit,OPTIONS)
define fit
$(forensic) fit --photos $(data)/calibration/photos --pages $(data)/calibration/pages --cache $(cache) \
  --study-photos $(data)/train/photos --out $(weights)/$(basename $@).json --overwrite $(1)
$(stamp)
endef

cue-net.bundle.done: cue-net.done d-net.done scout.done generated.done
	$(call fit,--model $(call shipped,cue-net) --scout $(call shipped,scout) --detail-model $(call shipped,d-net) \
	  --generated-model $(call shipped,generated) --study-pages $(data)/train/pages --study-count $(STUDY))

# The others take the matcher's classifier from that bundle, and what they share with it from the cache.
like-default := --base $(weights)/cue-net.bundle.json --study-count 0

cue-net-large.bundle.done cue-net-fast.bundle.done: %.bundle.done: %.done cue-net.bundle.done
	$(call fit,$(like-default) --model $(call shipped,$*))

d-net.bundle.done: cue-net.bundle.done
	$(call fit,$(like-default) --model $(call shipped,d-net) \
	  $(addprefix --detector=,characters copy-move demosaicing detail double-jpeg jpeg-grid noise))

generated-large.bundle.done: cue-net.bundle.done
	$(call fit,$(like-default) --model $(call shipped,cue-net) --generated-model $(call shipped,generated-large))
