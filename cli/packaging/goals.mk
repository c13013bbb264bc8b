# The goals that install and package perfconv. The Makefile includes this.

.PHONY: install uninstall dist deb

BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/perfconv
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

release_says = $(shell sed -n 's/^.define $(1) "\(.*\)"/\1/p' cli/version.h)
VERSION = $(call release_says,VERSION)
RELEASE_DATE = $(call release_says,RELEASE_DATE)
MANUAL := $(wildcard docs/*.md docs/*.png docs/*.c)

$(BUILD)/describe: $(DESCRIBE_OBJECTS) $(filter-out %/cli/main.o,$(CLI_OBJECTS)) $(LIBRARY_OBJECTS)
	$(LINK) $(ALL_LIBS)

$(BUILD)/perfconv.1: $(BUILD)/describe
	$(call announce,GEN) $< man > $@

$(BUILD)/perfconv.bash: $(BUILD)/describe
	$(call announce,GEN) $< bash > $@

install: all
	install -D -m 755 $(BUILD)/perfconv '$(DESTDIR)$(BINDIR)/perfconv'
	ln -sf perfconv '$(DESTDIR)$(BINDIR)/perf_to_profile'
	install -D -m 644 $(BUILD)/perfconv.1 '$(DESTDIR)$(MANDIR)/man1/perfconv.1'
	ln -sf perfconv.1 '$(DESTDIR)$(MANDIR)/man1/perf_to_profile.1'
	install -D -m 644 $(BUILD)/perfconv.bash '$(DESTDIR)$(COMPLETIONDIR)/perfconv'
	install -D -m 644 -t '$(DESTDIR)$(DOCDIR)' $(MANUAL)

# A perf_to_profile that is not our link is the original, which someone has put back.
uninstall:
	[ "$$(readlink '$(DESTDIR)$(BINDIR)/perf_to_profile')" != perfconv ] || \
	    rm '$(DESTDIR)$(BINDIR)/perf_to_profile'
	rm -f '$(DESTDIR)$(BINDIR)/perfconv' '$(DESTDIR)$(COMPLETIONDIR)/perfconv' \
	    $(foreach page,perfconv perf_to_profile,'$(DESTDIR)$(MANDIR)/man1/$(page).1') \
	    $(foreach file,$(notdir $(MANUAL)),'$(DESTDIR)$(DOCDIR)/$(file)')
	[ ! -d '$(DESTDIR)$(DOCDIR)' ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(DOCDIR)'

dist: | $(AFTER_DEPS)
	@mkdir -p $(BUILD)
	cli/packaging/make-dist $(BUILD) $(VERSION) $(RELEASE_DATE)

deb: all
	rm -rf $(BUILD)/deb
	+@$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/perfconv PREFIX=/usr
	cli/packaging/make-deb $(BUILD) $(VERSION) $(RELEASE_DATE)
