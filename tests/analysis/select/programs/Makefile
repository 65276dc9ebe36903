CXX = g++
CXXFLAGS = -std=c++17 -Iinclude -fPIC -MMD
VPATH = lib tests
all: shapes_test words_test host_test plugin.so
libshapes.a: shapes.o spare.o
	ar rc $@ $^
libwords.so: words.o weights.o
	$(CXX) -shared $^ -o $@
plugin.so: plugin.o
	$(CXX) -shared $^ -o $@
shapes_test: shapes_test.o libshapes.a
	$(CXX) $^ -o $@
words_test: words_test.o libwords.so libshapes.a
	$(CXX) $^ -Wl,-rpath,'$$ORIGIN' -o $@
host_test: host_test.o
	$(CXX) $^ -ldl -o $@
-include $(wildcard *.d)
