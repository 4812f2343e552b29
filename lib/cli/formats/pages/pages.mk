# Puts the report's page, style and scripts together, for html.c to take in.

PAGE := $(BUILD)/obj/cli/formats/pages/assembled.html
PAGE_STYLE := lib/cli/formats/pages/page.css
PAGE_SCRIPTS := $(patsubst %,lib/cli/formats/pages/%.js,units model widgets findings flame sites charts page)
TOOL_PACKAGES += chromium chromium-driver

# The page's policy allows only these contents, which start with their tag's line break.
content_hash = $$({ echo; cat $(1); } | sha256sum | cut -c-64 | tr a-f A-F | basenc -d --base16 | base64)

$(PAGE): lib/cli/formats/pages/page.html $(PAGE_STYLE) $(PAGE_SCRIPTS) lib/cli/formats/pages/pages.mk
	@mkdir -p $(@D)
	sed -e "s|@STYLE_HASH@|$(call content_hash,$(PAGE_STYLE))|" -e '/^<style>/r $(PAGE_STYLE)' \
	    -e "s|@SCRIPT_HASH@|$(call content_hash,$(PAGE_SCRIPTS))|" \
	    $(PAGE_SCRIPTS:%=-e '/^<script>/r %') $< >$@

$(BUILD)/obj/cli/formats/pages/report_page.o: $(PAGE)
$(BUILD)/obj/cli/formats/pages/report_page.o: private OWN_FLAGS += -Wa,-I$(dir $(PAGE))
