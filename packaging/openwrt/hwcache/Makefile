# The package, for OpenWrt's build system. It builds the last commit of the repository that holds this file.
# docs/guides/install.md says how to add the feed.

include $(TOPDIR)/rules.mk

CHECKOUT:=$(CURDIR)/../../..

PKG_NAME:=hwcache
PKG_VERSION:=$(or $(shell git -C $(CHECKOUT) describe --tags --abbrev=0 2>/dev/null | sed 's/^v//; s/-.*//'),0.0.0)
PKG_RELEASE:=$(shell git -C $(CHECKOUT) log -1 --format=%ct)

PKG_BUILD_DEPENDS:=golang/host
PKG_BUILD_PARALLEL:=1
PKG_BUILD_FLAGS:=no-mips16

GO_PKG:=github.com/hwcache/hwcache
GO_PKG_BUILD_PKG:=$(GO_PKG)/cmd/hwcache
GO_PKG_TAGS:=nethttpomithttp2,sqlite_omit_load_extension
# The dashboard and the household's programs are embedded, and are not Go files.
GO_PKG_INSTALL_ALL:=1

include $(INCLUDE_DIR)/package.mk
include $(TOPDIR)/feeds/packages/lang/golang/golang-package.mk

# packaging/ipk reads this line too. The modules are for blocks, for leading a blocked device to its
# page, and for flow offloading. The certificates are for sending alerts.
HWCACHE_DEPENDS:=kmod-nft-core kmod-nft-nat kmod-nft-fib kmod-nf-conntrack-netlink ca-bundle

define Package/hwcache
  SECTION:=net
  CATEGORY:=Network
  TITLE:=Shows who is using the line, and keeps allowances and bedtimes
  URL:=https://github.com/hwcache/hwcache
  DEPENDS:=$(GO_ARCH_DEPENDS) $(addprefix +,$(HWCACHE_DEPENDS))
endef

define Package/hwcache/description
  A publish/subscribe cache for event streams. On a router it counts each
  device's traffic, and enforces allowances and bedtimes with nftables.
endef

define Package/hwcache/conffiles
/etc/hwcache/hwcache.toml
endef

Package/hwcache/postinst=$(file <$(CURDIR)/postinst)
Package/hwcache/prerm=$(file <$(CURDIR)/prerm)

define Build/Prepare
	git -C $(CHECKOUT) archive HEAD | $(TAR) -x -C $(PKG_BUILD_DIR)
endef

define Package/hwcache/install
	$(call GoPackage/Package/Install/Bin,$(1))
	$(CP) ./files/. $(1)/
endef

$(eval $(call GoBinPackage,hwcache))
$(eval $(call BuildPackage,hwcache))
