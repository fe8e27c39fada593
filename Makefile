# A thin layer over the CMake presets. Every target first installs what is missing.
#
#   make           builds build/bin/warpglass
#   make demo      builds it, and runs an example on the software GPU
#   make test      builds everything, and runs the tests
#   make bench     times the workloads against plain C++ and PoCL, and the debugger
#   make install   copies it to PREFIX
#   make package   makes a .deb and a tarball in build/packages

PREFIX ?= $(HOME)/.local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

SHELL := bash
export PREFIX

.PHONY: all demo test bench install package clean configure

all: configure
	cmake --build --preset default -j $(JOBS) --target warpglass

demo: all
	build/bin/warpglass run examples/histogram.cu

test: NEEDS = --tests
test: configure
	cmake --build --preset default -j $(JOBS)
	ctest --preset default -j $(JOBS)

bench: all
	@scripts/install-packages pocl-opencl-icd ocl-icd-opencl-dev
	/usr/bin/python3 bench/speed.py
	/usr/bin/python3 bench/debugger.py

install: all
	cmake --install build --prefix "$${PREFIX/#\~/$$HOME}"

package: all
	@scripts/install-packages dpkg-dev file
	cpack --config build/CPackConfig.cmake

clean:
	rm -rf build

configure:
	@scripts/install-dependencies $(NEEDS)
	cmake --preset default --log-level=WARNING $(CMAKE_FLAGS)
