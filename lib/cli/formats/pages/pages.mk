# A page is page.html with the shared style and scripts, and the body and scripts of its own folder.
# NAME_page.c embeds the result, and adds the data.

PAGES := lib/cli/formats/pages
BUILT_PAGES := $(BUILD)/obj/cli/formats/pages
PAGE_NAMES := report advice
PAGE_STYLE := $(PAGES)/page.css
SCRIPTS_OF_report := model figures findings flame sites charts report
SCRIPTS_OF_advice := advice
page_scripts = $(patsubst %,$(PAGES)/%.js,units widgets view_state flame plot $(SCRIPTS_OF_$(1):%=$(1)/%))
TOOL_PACKAGES += chromium chromium-driver

# The page's policy allows only these contents, which start with their tag's line break.
content_hash = $$({ echo; cat $(1); } | sha256sum | cut -c-64 | tr a-f A-F | basenc -d --base16 | base64)

$(PAGE_NAMES:%=$(BUILT_PAGES)/%.html): $(BUILT_PAGES)/%.html: $(PAGES)/page.html $(PAGES)/%/body.html \
        $(PAGE_STYLE) $(foreach name,$(PAGE_NAMES),$(call page_scripts,$(name))) $(PAGES)/pages.mk
	@mkdir -p $(@D)
	sed -e "s|@STYLE_HASH@|$(call content_hash,$(PAGE_STYLE))|" -e '/^<style>/r $(PAGE_STYLE)' \
	    -e "s|@SCRIPT_HASH@|$(call content_hash,$(call page_scripts,$*))|" \
	    $(patsubst %,-e '/^<script>/r %',$(call page_scripts,$*)) \
	    -e '/^<main/r $(PAGES)/$*/body.html' $< >$@

$(PAGE_NAMES:%=$(BUILT_PAGES)/%_page.o): $(BUILT_PAGES)/%_page.o: $(BUILT_PAGES)/%.html
$(PAGE_NAMES:%=$(BUILT_PAGES)/%_page.o): private OWN_FLAGS += -Wa,-I$(BUILT_PAGES)
