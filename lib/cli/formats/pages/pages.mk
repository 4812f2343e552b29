# A page is page.html with the shared style and scripts, and the body, style and scripts of its own folder.
# NAME_page.c embeds the result, and adds the data.

PAGES := lib/cli/formats/pages
BUILT_PAGES := $(BUILD)/obj/cli/formats/pages
PAGE_NAMES := report advice live diff
SCRIPTS_OF_report := model facets figures answer flame tables sites breakdown charts controls view report
SCRIPTS_OF_advice := ../patch ../rows choice_plot advice
SCRIPTS_OF_live := ../patch ../rows history status charts rates totals live
SCRIPTS_OF_diff := ../patch ../rows graph table diff
STYLES_OF_report := report
STYLES_OF_advice := ../rows advice
STYLES_OF_live := ../rows live
STYLES_OF_diff := ../rows diff
POLICY_OF_live := connect-src 'self';
page_styles = $(patsubst %,$(PAGES)/%.css,page $(STYLES_OF_$(1):%=$(1)/%))
page_scripts = $(patsubst %,$(PAGES)/%.js,units widgets view_state flame plot $(SCRIPTS_OF_$(1):%=$(1)/%))
TOOL_PACKAGES += chromium chromium-driver

# The page's policy allows only these contents, which start with their tag's line break.
content_hash = $$({ echo; cat $(1); } | sha256sum | cut -c-64 | tr a-f A-F | basenc -d --base16 | base64)

$(PAGE_NAMES:%=$(BUILT_PAGES)/%.html): $(BUILT_PAGES)/%.html: $(PAGES)/page.html $(PAGES)/%/body.html \
        $(foreach name,$(PAGE_NAMES),$(call page_styles,$(name)) $(call page_scripts,$(name))) $(PAGES)/pages.mk
	@mkdir -p $(@D)
	sed -e "s|@STYLE_HASH@|$(call content_hash,$(call page_styles,$*))|" \
	    $(patsubst %,-e '/^<style>/r %',$(call page_styles,$*)) \
	    $(if $(POLICY_OF_$*),-e "s|img-src|$(POLICY_OF_$*) &|") \
	    -e "s|@SCRIPT_HASH@|$(call content_hash,$(call page_scripts,$*))|" \
	    $(patsubst %,-e '/^<script>/r %',$(call page_scripts,$*)) \
	    -e '/^<main/r $(PAGES)/$*/body.html' $< >$@

$(PAGE_NAMES:%=$(BUILT_PAGES)/%_page.o): $(BUILT_PAGES)/%_page.o: $(BUILT_PAGES)/%.html
$(PAGE_NAMES:%=$(BUILT_PAGES)/%_page.o): private OWN_FLAGS += -Wa,-I$(BUILT_PAGES)
