# frozen_string_literal: true

# Has minitest and RSpec report each test to alfred, and run the chosen ones. `journal.rs` reads it.
#
# It loads no library, since Bundler refuses a version of a gem once another is active.
module AlfredHook
  DIRECTORY = File.expand_path('..', __dir__)
  SELECTION = File.join(DIRECTORY, 'select', 'ruby')
  CHOSEN = (File.read(SELECTION, encoding: 'UTF-8').split("\n") if File.exist?(SELECTION))

  # One run. While it is open, no other runner reports.
  class Journal
    def initialize(runner)
      @pid = Process.pid
      @file = File.open(File.join(DIRECTORY, 'journal', "ruby-#{@pid}"), 'ab')
      ENV.delete('ALFRED_READING')
      write({ event: 'begin', runner: runner, is_marked: false })
    end

    def write(fields)
      pairs = fields.map { |key, value| "\"#{key}\":#{value == false ? false : quote(value.to_s)}" }
      # A test may fork, and go on in both processes.
      @file.syswrite("{#{pairs.join(',')}}\n") if Process.pid == @pid
    end

    def unloaded(name, error)
      write({ event: 'unloaded', name: name, file: name, text: AlfredHook.describe(error) })
      write({ event: 'unnamed' })
    end

    private

    def quote(text)
      plain = text.dup.force_encoding('UTF-8').scrub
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
      super
    end

    def prerecord(klass, method)
      AlfredHook.running("#{klass.name}##{AlfredHook.minitest_title(method)}") if @alfred_reports
      super
    end

    def record(result)
      alfred_report(result) if @alfred_reports
      super
    end

    def report
      AlfredHook.close('end') if @alfred_reports
      super
    end

    private

    def alfred_report(result)
      title = AlfredHook.minitest_title(result.name)
      name = "#{result.klass}##{title}"
      status = result.passed? ? 'Passed' : 'Failed'
      AlfredHook.report({ name: name, title: title, key: name, status: result.skipped? ? 'Skipped' : status,
                          file: File.expand_path(result.source_location[0].to_s),
                          text: AlfredHook.describe(result.failure&.error) })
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

      super.tap { AlfredHook.close(configuration.dry_run? ? 'void' : 'end') }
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
      AlfredHook.report(AlfredHook.rspec_names(example).merge({ status: status, file: file, text: text }))
      super
    end

    def notify_non_example_exception(error, context)
      AlfredHook.journal&.unloaded(context[%r{loading (?:\./)?(.*)\.$}, 1] || context, error)
      super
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
    TracePoint.trace(:end) do |point|
      name = name_of.bind(point.self).call
      point.self.prepend(PATCHES[name]) if PATCHES.key?(name)
      point.self.singleton_class.prepend(MinitestFilter) if name == 'Minitest::Test'
    end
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
