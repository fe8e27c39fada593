# cmake -DSOURCE=... -DHTTPLIB=... -DOUTPUT=... -P copyright.cmake
#
# Writes Warpglass's copyright file, with the notices of all that is linked or bundled into it. They
# are read from the very packages that the build uses.
cmake_minimum_required(VERSION 3.25)

set(text [[
Warpglass is under the Apache License 2.0, whose text is at the end of this file. It holds none of
NVIDIA's libraries, programs or headers.

Its programs and pages contain the third-party code that is listed below. A notice from a Debian
package describes that whole project; Warpglass contains only its library.

libelf and libdw, from elfutils, are linked statically into bin/warpglass, and are used under version
3 of the GNU Lesser General Public License. That licence, and the GNU General Public License which it
extends, are at the end of this file. To use a changed elfutils, build Warpglass from its source against
it. Whoever passes a built Warpglass on must make available, with it, Warpglass's source and that of
the elfutils release named below.

Zstandard and LZ4 are used under their BSD licences. GCC's libstdc++ and libgcc are linked statically,
under the GCC Runtime Library Exception.

`make install` also copies the machine's own gdbserver, which is under the GNU General Public License,
to lib/warpglass. The .deb and the tarball do not hold it.
]])

function(add_notice title file)
  set(notice "This notice is missing: ${file} is not on the machine that made this build.\n")
  if(EXISTS ${file})
    file(READ ${file} notice)
  endif()
  string(REPEAT = 80 rule)
  set(text "${text}\n${rule}\n${title}\n${rule}\n\n${notice}" PARENT_SCOPE)
endfunction()

# libelf-dev's notice is libdw-dev's too.
foreach(package libasmjit-dev libcli11-dev libdw-dev,libelf-dev libexpat1-dev libfmt-dev libhwy-dev
                libiberty-dev liblz4-dev libvulkan-dev libzstd-dev nlohmann-json3-dev spirv-headers
                spirv-tools zlib1g-dev)
  string(REGEX MATCH "[^,]+" first ${package})
  execute_process(COMMAND dpkg-query --show "--showformat=\${source:Package} \${source:Version}" ${first}
                  OUTPUT_VARIABLE release ERROR_QUIET)
  add_notice("${release} (${package})" /usr/share/doc/${first}/copyright)
endforeach()

add_notice(cpp-httplib ${HTTPLIB}/share/licenses/httplib/LICENSE)

file(READ ${SOURCE}/web/package-lock.json lock)
string(REGEX REPLACE "[][]" "" lock "${lock}")  # They would join the entries of a CMake list.
string(REGEX MATCHALL "\"node_modules/[^\"]+\": {[^{}]*" entries "${lock}")
list(FILTER entries EXCLUDE REGEX "\"(dev|devOptional)\": true")
foreach(entry IN LISTS entries)
  string(REGEX MATCH "node_modules/([^\"]+)\": {[^\"]*\"version\": \"([^\"]+)" ignored "${entry}")
  set(file ${SOURCE}/web/node_modules/${CMAKE_MATCH_1}/LICENSE)
  if(EXISTS ${file}.md)
    set(file ${file}.md)
  endif()
  add_notice("${CMAKE_MATCH_1} ${CMAKE_MATCH_2}" ${file})
endforeach()

add_notice("Apache License 2.0" ${SOURCE}/LICENSE)
add_notice("GNU Lesser General Public License 3" /usr/share/common-licenses/LGPL-3)
add_notice("GNU General Public License 3" /usr/share/common-licenses/GPL-3)
file(WRITE ${OUTPUT} "${text}")
