# Run by CPack on the tree that it is about to pack.

set(tree ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

file(STRINGS ${tree}/share/doc/warpglass/copyright missing REGEX "^This notice is missing")
if(missing)
  message(FATAL_ERROR "A package has to carry every licence notice. ${missing}")
endif()

# Debian's zsh looks in site-functions only below /usr/local.
if(CPACK_GENERATOR STREQUAL DEB)
  file(RENAME ${tree}/share/zsh/site-functions ${tree}/share/zsh/vendor-completions)
endif()
