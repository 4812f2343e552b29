# make test-java        tests/tools/test_java.py on every JDK of JAVA_RELEASES, and with upstream's JNI libraries

.PHONY: test-java

TOOL_PACKAGES += default-jdk-headless libzstd-jni-java liblz4-java liblz4-jni libsnappy-java
JAVA_RELEASES := 11 17 20 21 22 23 24 25
JDKS = $(JAVA_RELEASES:%=$(RELEASES)/openjdk-%)

$(RELEASES)/openjdk-%.done: private CONDA_PACKAGES = $(subst -,=,$*)
# Its jars have their own copies of the codecs, which Debian's do not.
$(RELEASES)/pyspark.done: private CONDA_PACKAGES = pyspark

test-java: all
	@$(MAKE) --no-print-directory -j1 $(JDKS:=.done) $(RELEASES)/pyspark.done
	BUILD=$(abspath $(BUILD)) CC='$(CC)' JAVA_HOMES='$(abspath $(JDKS:=/lib/jvm))' FOLDER=tools tests/run test_java.

JNI_HEADERS := /usr/lib/jvm/default-java/include
$(BUILD)/tidy/tests/tools/java/%: private CPPFLAGS += -isystem $(JNI_HEADERS) -isystem $(JNI_HEADERS)/linux
