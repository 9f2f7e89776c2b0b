# frozen_string_literal: true

# Has minitest and RSpec report each test to alfred, and run the chosen ones. `journal.rs` reads it.
#
# It loads no library, since Bundler refuses a version of a gem once another is active.
module AlfredHook
  DIRECTORY = File.expand_path('..', __dir__)
  SELECTION = File.join(DIRECTORY, 'select', 'ruby')
  CHOSEN = (File.read(SELECTION, encoding: 'UTF-8').split("\n") if File.exist?(SELECTION))
  STOPS_AT_FAILURE = File.exist?(File.join(DIRECTORY, 'stop'))

  # One run. While it is open, no other runner reports.
  class Journal
    def initialize(runner)
      @pid = Process.pid
      @file = File.open(File.join(DIRECTORY, 'journal', "ruby-#{@pid}"), 'ab')
      ENV.delete('ALFRED_READING')
      write({ event: 'begin', runner: runner, is_marked: false })
    end

    def write(fields)
      pairs = fields.map { |key, value| "\"#{key}\":#{to_json_value(value)}" }
      # A test may fork, and go on in both processes.
      @file.syswrite("{#{pairs.join(',')}}\n") if Process.pid == @pid
    end

    def unloaded(name, error)
      write({ event: 'unloaded', name: name, file: name, text: AlfredHook.describe(error) })
      write({ event: 'unnamed' })
    end

    private

    def to_json_value(value)
      return value.to_s if value == false || value.is_a?(Integer)

      plain = value.to_s.dup.force_encoding('UTF-8').scrub
      "\"#{plain.gsub(/["\\\x00-\x1f]/) { |char| format('\u%04x', char.ord) }}\""
    end
  end

  class << self
    # Of the run that is going on, if it is the command's own and not one that a test started.
    attr_reader :journal

    def open(runner)
      return false unless ENV['ALFRED_READING'] == DIRECTORY

      @journal = Journal.new(runner)
      true
    end

    def close(event)
      journal&.write({ event: event })
      @journal = nil
    end

    def chosen?(key)
      journal.nil? || CHOSEN.nil? || CHOSEN.include?(key)
    end

    # A probe asks which test is running.
    def running(name)
      Thread.current.thread_variable_set(:alfred_test, name)
    end

    def report(fields)
      journal&.write({ event: 'test' }.merge(fields))
      running(nil)
    end

    def describe(error)
      return '' if error.nil?

      "#{error.class.name.to_s.split('::').last}: #{error.message.scrub.split.join(' ')[0, 300]}"
    end

    # The place of each test, from 1, among those for which the block gives the same name. Tests run
    # in a random order, so these must be in the order in which they are declared.
    def ordinals(tests, &name)
      tests.group_by(&name).values.flat_map { |same| same.each.with_index(1).to_a }.to_h
    end

    # By class, method, file and line. Two specs may have one description, and so may their classes.
    def minitest_ordinals
      tests = ::Minitest::Runnable.runnables.flat_map do |klass|
        klass.methods_matching(/\Atest_/).map { |it| [klass.name, it, *klass.instance_method(it).source_location] }
      end
      declared = tests.uniq.sort_by { |_, method, _, line| [line.to_i, method] }
      ordinals(declared) { |klass, method, file| [klass, minitest_title(method), file] }
    end

    # Without the number that a spec gets from its place in the file.
    def minitest_title(method)
      method.to_s.sub(/\Atest_\d{4}_/, '').tr("\n", ' ')
    end

    # RSpec words an example without a description only as it runs, so its code names it.
    def rspec_names(example)
      written = example.metadata[:description_args].join(' ')
      file, line = example.metadata[:block]&.source_location
      code = written.empty? && line ? File.readlines(file).drop(line - 1).map(&:strip) : [written]
      code = code.take(code.first.to_s.end_with?(' do') ? 2 : 1).join(' ')
      name = "#{example.example_group.metadata[:full_description]} #{code}".tr("\n", ' ')
      { name: name, title: written.empty? ? 'it' : written, key: name }
    end
  end

  # For Minitest::CompositeReporter.
  module MinitestReporter
    def start
      @alfred_reports = AlfredHook.open('minitest')
      alfred_start if @alfred_reports
      super
    end

    def prerecord(klass, method)
      if @alfred_reports
        AlfredHook.running("#{klass.name}##{AlfredHook.minitest_title(method)}")
        @alfred_unfinished << method
      end
      super
    end

    def record(result)
      alfred_report(result) if @alfred_reports
      super
    rescue Interrupt
      # A plugin stops a run at a failure in this way, and minitest goes on to its summary.
      AlfredHook.journal&.write({ event: 'cut' }) if @alfred_reports && !STOPS_AT_FAILURE
      raise
    end

    def report
      AlfredHook.close(@alfred_unfinished.empty? ? 'end' : 'cut') if @alfred_reports
      super
    end

    private

    def alfred_start
      @alfred_ordinals = AlfredHook.minitest_ordinals
      @alfred_unfinished = []
      # Rails's reporter has this option.
      options = reporters.select { |it| it.respond_to?(:options) }.map(&:options).grep(Hash)
      options.each { |it| it[:fail_fast] &&= STOPS_AT_FAILURE }
    end

    def alfred_report(result)
      @alfred_unfinished.pop
      title = AlfredHook.minitest_title(result.name)
      name = "#{result.klass}##{title}"
      status = result.passed? ? 'Passed' : 'Failed'
      AlfredHook.report({ name: name, title: title, key: name, status: result.skipped? ? 'Skipped' : status,
                          file: File.expand_path(result.source_location[0].to_s),
                          text: AlfredHook.describe(result.failure&.error),
                          ordinal: @alfred_ordinals.fetch([result.klass, result.name, *result.source_location], 1) })
    end
  end

  # For Minitest::Test itself.
  module MinitestFilter
    def runnable_methods
      super.select { |method| AlfredHook.chosen?("#{self}##{AlfredHook.minitest_title(method)}") }
    end
  end

  # For RSpec::Core::Runner.
  module RSpecRunner
    def run(*)
      return super unless AlfredHook.open('rspec')

      super.tap do
        # After an error outside the examples it quits too, which the reporter has noted.
        is_cut = world.wants_to_quit && !world.non_example_failure && !STOPS_AT_FAILURE
        AlfredHook.journal&.write({ event: 'cut' }) if is_cut
        AlfredHook.close(configuration.dry_run? ? 'void' : 'end')
      end
    end
  end

  # For RSpec::Core::Reporter.
  module RSpecReporter
    def example_started(example)
      AlfredHook.running(AlfredHook.rspec_names(example)[:name]) if AlfredHook.journal
      super
    end

    def example_finished(example)
      status = { passed: 'Passed', failed: 'Failed' }.fetch(example.execution_result.status, 'Skipped')
      file = File.expand_path(example.metadata[:rerun_file_path])
      text = AlfredHook.describe(example.execution_result.exception)
      fields = { status: status, file: file, text: text, ordinal: alfred_ordinals.fetch(example, 1) }
      AlfredHook.report(AlfredHook.rspec_names(example).merge(fields))
      super
    end

    def fail_fast_limit_met?
      AlfredHook.journal ? STOPS_AT_FAILURE && failed_examples.any? : super
    end

    def notify_non_example_exception(error, context)
      if context.include?('`after(')
        AlfredHook.journal&.write({ event: 'error', text: "#{context} #{AlfredHook.describe(error)}" })
      else
        AlfredHook.journal&.unloaded(context[%r{loading (?:\./)?(.*)\.$}, 1] || context, error)
      end
      super
    end

    private

    def alfred_ordinals
      @alfred_ordinals ||= AlfredHook.ordinals(::RSpec.world.all_examples) do |example|
        [example.metadata[:rerun_file_path], AlfredHook.rspec_names(example)[:name]]
      end
    end
  end

  # For RSpec::Core::FilterManager.
  module RSpecFilter
    def prune(examples)
      CHOSEN ? super.select { |example| AlfredHook.chosen?(AlfredHook.rspec_names(example)[:key]) } : super
    end
  end

  PATCHES = {
    'Minitest::CompositeReporter' => MinitestReporter,
    'RSpec::Core::Runner' => RSpecRunner,
    'RSpec::Core::Reporter' => RSpecReporter,
    'RSpec::Core::FilterManager' => RSpecFilter
  }.freeze

  # Patches each class as it is defined, so that the project alone decides what is loaded.
  def self.watch
    name_of = Module.instance_method(:name)
    TracePoint.trace(:end) { |point| patch(name_of.bind(point.self).call, point.self) }
    # `ruby -r` loads a library before RUBYOPT does.
    return unless defined?(::Minitest::Test)

    [::Minitest::CompositeReporter, ::Minitest::Test].each { |klass| patch(klass.name, klass) }
  end

  def self.patch(name, klass)
    klass.prepend(PATCHES[name]) if PATCHES.key?(name)
    klass.singleton_class.prepend(MinitestFilter) if name == 'Minitest::Test'
  end

  # minitest runs nothing after an error in a file, and says nothing either.
  def self.note_load_failure(error)
    return unless error && !error.is_a?(SystemExit) && defined?(::Minitest::Test) && AlfredHook.open('minitest')

    journal&.unloaded(error.backtrace.to_a.grep(/test[^:]*\.rb:/).last.to_s[/[^:]*/].to_s, error)
    close('end')
  end
end

if ENV['ALFRED_READING'] == AlfredHook::DIRECTORY
  AlfredHook.watch
  at_exit { AlfredHook.note_load_failure($!) }
end
