# The protocol of nonlinearbenchmark.org. The model is trained on one record. On each test record
# it may see the first WINDOW measurements, to find its state, and is scored on the rest of a free
# run. Set NAME, TESTS, WINDOW, UNIT and PER_UNIT before including this.
ifeq ($(DATA),)
$(error set DATA to the folder of the records; the Makefile says where to get them)
endif

folder = $(firstword $(wildcard $(DATA)/$(NAME)/.) $(DATA))
record = $(firstword $(wildcard $(folder)/$1.csv) $(folder)/$1.csv.gz)

MODEL = grey.model
RECORDS = $(call record,train)

.PHONY: scores
scores:

include $(GREYPIPE)/greypipe.mk

define scoring
$1_command = simulate $$(MODEL) -w $$(WEIGHTS) --fit-start $(WINDOW) $(call record,$1) | \
	score $(call record,$1) --skip $(WINDOW)
$$(eval $$(call step,$1-score.csv,$1_command,$$(WEIGHTS) $(call record,$1)))
endef
$(foreach test,$(TESTS),$(eval $(call scoring,$(test))))

scores: $(TESTS:%=$(OUT)/%-score.csv)
	@$(foreach test,$(TESTS),awk -F, '$$1 == "y" { printf "$(test) %.3g $(UNIT)\n", $$3 * $(PER_UNIT) }' \
		$(OUT)/$(test)-score.csv;)
