# A stand-in for OpenWrt's build system. It puts what the feed's package would hold in $(TOPDIR)/feed.
CP := cp -fpR
GoPackage/Package/Install/Bin = install -D /dev/null $(1)/usr/bin/hwcache
$(eval $(Package/hwcache))

export CONFFILES = $(call Package/hwcache/conffiles)
export POSTINST = $(call Package/hwcache/postinst)
export PRERM = $(call Package/hwcache/prerm)

all:
	mkdir -p $(TOPDIR)/feed/control
	$(call Package/hwcache/install,$(TOPDIR)/feed/data)
	cd $(TOPDIR)/feed/control && echo "$$CONFFILES" >conffiles && echo "$$POSTINST" >postinst-pkg && echo "$$PRERM" >prerm-pkg
	echo $(DEPENDS:+%=%) >$(TOPDIR)/feed/control/depends
