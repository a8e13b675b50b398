import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Instant;
import java.time.LocalDate;
import java.util.*;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.quartz.*;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.impl.matchers.GroupMatcher;

/**
 * Drives Quartz for quartz.go: reads a request from each line, and answers with
 * a line of numbers. Any failure ends the process.
 */
public final class Driver {
    record Spec(String group, String name, long due, long every, String cron) {}

    record Entry(TriggerKey key, long next) {}

    /** The body of every job. */
    public static final class Task implements Job {
        @Override
        public void execute(JobExecutionContext context) {
            int index = Integer.parseInt(context.getJobDetail().getKey().getName());
            Instant now = Instant.now();
            first.compareAndSet(index, 0, now.getEpochSecond() * 1_000_000_000 + now.getNano());
            starts.incrementAndGet(index);
        }
    }

    static final long[] DONE = {0};
    // An expression without a year holds a set of some 150 of them.
    static final int THIS_YEAR = LocalDate.now().getYear(), LAST_YEAR = LocalDate.now().plusDays(2).getYear();
    static final String YEARS = " " + THIS_YEAR + (LAST_YEAR > THIS_YEAR ? "-" + LAST_YEAR : "");

    static final List<Spec> jobs = new ArrayList<>();
    static final List<Scheduler> nodes = new ArrayList<>();
    static final Map<String, CronExpression> parsed = new HashMap<>();
    static volatile AtomicLongArray starts, first;
    static Connection database;
    static int opened;

    public static void main(String[] args) {
        // Quartz can hang in its shutdown, and then the end of the input is never read.
        ProcessHandle.current().parent().orElseThrow().onExit().thenRun(() -> Runtime.getRuntime().halt(1));
        try (var in = new BufferedReader(new InputStreamReader(System.in))) {
            for (String line; (line = in.readLine()) != null; ) {
                if (line.startsWith("job ")) {
                    define(line.split("[ /]", 6));
                } else {
                    long[] reply = answer(line.split(" "));
                    System.out.println(Arrays.stream(reply).mapToObj(Long::toString).collect(Collectors.joining(" ")));
                }
            }
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    static void define(String[] words) {
        String cron = words[5].isEmpty() ? null : (words[5] + YEARS).intern();
        jobs.add(new Spec(words[1].intern(), words[2], Long.parseLong(words[3]), Long.parseLong(words[4]), cron));
    }

    static long[] answer(String[] words) throws Exception {
        return switch (words[0]) {
            case "prepare" -> prepare();
            case "open" -> open(Integer.parseInt(words[1]), words[2], Arrays.copyOfRange(words, 3, words.length));
            case "add" -> add(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
            case "start" -> start();
            case "pause" -> pause(words[1], Boolean.parseBoolean(words[2]));
            case "remove" -> remove(Arrays.stream(words).skip(1).mapToInt(Integer::parseInt).toArray());
            case "list" -> list(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
            case "count" -> new long[] {nodes.get(0).getTriggerKeys(GroupMatcher.anyTriggerGroup()).size()};
            case "heap" -> heap();
            case "cpu" -> new long[] {ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos()};
            case "await" -> await(Long.parseLong(words[1]), Long.parseLong(words[2]));
            case "close" -> close();
            default -> throw new IllegalArgumentException(words[0]);
        };
    }

    static long[] prepare() {
        starts = new AtomicLongArray(jobs.size());
        first = new AtomicLongArray(jobs.size());
        return DONE;
    }

    /** The login is empty for the store in memory, or else an address, a user and a password. */
    static long[] open(int size, String workers, String[] login) throws Exception {
        if (login.length > 0) {
            database = DriverManager.getConnection(login[0], login[1], login[2]);
            try (var ddl = Scheduler.class.getResourceAsStream("/org/quartz/impl/jdbcjobstore/tables_postgres.sql")) {
                database.createStatement().execute(new String(ddl.readAllBytes()));
            }
        }
        for (int node = 0; node < size; node++) {
            var settings = new HashMap<String, String>();
            settings.put("scheduler.instanceName", "bench");
            settings.put("scheduler.instanceId", "node" + node);
            settings.put("threadPool.threadCount", workers);
            settings.put("scheduler.batchTriggerAcquisitionMaxCount", workers);
            settings.put("jobStore.misfireThreshold", "60000"); // as it ships; with less, a long burst drops fires
            if (database != null) {
                String source = "source" + opened++;
                settings.put("jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX");
                settings.put("jobStore.driverDelegateClass", "org.quartz.impl.jdbcjobstore.PostgreSQLDelegate");
                settings.put("jobStore.isClustered", String.valueOf(size > 1));
                settings.put("jobStore.acquireTriggersWithinLock", "true");
                settings.put("jobStore.useProperties", "true");
                settings.put("jobStore.dataSource", source);
                Map.of("provider", "hikaricp", "driver", "org.postgresql.Driver", "maxConnections", "10",
                                "URL", login[0], "user", login[1], "password", login[2])
                        .forEach((name, value) -> settings.put("dataSource." + source + "." + name, value));
            }
            var properties = new Properties();
            settings.forEach((name, value) -> properties.put("org.quartz." + name, value));
            nodes.add(new StdSchedulerFactory(properties).getScheduler());
            // Nodes share a name, and the factory would hand out the first again.
            org.quartz.impl.SchedulerRepository.getInstance().remove("bench");
        }
        return DONE;
    }

    static long[] add(int from, int to) throws Exception {
        Scheduler scheduler = nodes.get(0);
        var all = new LinkedHashMap<JobDetail, Set<? extends Trigger>>();
        long began = System.nanoTime();
        for (Spec spec : jobs.subList(from, to)) {
            JobDetail job = JobBuilder.newJob(Task.class).withIdentity(spec.name, spec.group).build();
            if (database == null) {
                scheduler.scheduleJob(job, triggerOf(spec));
            } else {
                all.put(job, Set.of(triggerOf(spec)));
            }
        }
        if (database != null) {
            scheduler.scheduleJobs(all, false);
        }
        long took = System.nanoTime() - began;
        if (database != null && to == jobs.size()) {
            database.createStatement().execute("ANALYZE"); // as autovacuum would have, in time
        }
        return new long[] {took};
    }

    static Trigger triggerOf(Spec spec) throws Exception {
        var trigger = TriggerBuilder.newTrigger().withIdentity(spec.name, spec.group);
        if (spec.cron != null) {
            CronExpression expression = parsed.get(spec.cron);
            if (expression == null) {
                parsed.put(spec.cron, expression = new CronExpression(spec.cron));
            }
            return trigger.withSchedule(CronScheduleBuilder.cronSchedule(expression)).build();
        }
        var schedule = SimpleScheduleBuilder.simpleSchedule().withIntervalInMilliseconds(spec.every).repeatForever();
        return trigger.startAt(new Date(spec.due)).withSchedule(schedule).build();
    }

    static long[] start() throws Exception {
        for (Scheduler node : nodes) {
            node.start();
        }
        return DONE;
    }

    static long[] pause(String group, boolean paused) throws Exception {
        long began = System.nanoTime();
        if (paused) {
            nodes.get(0).pauseTriggers(GroupMatcher.triggerGroupEquals(group));
        } else {
            nodes.get(0).resumeTriggers(GroupMatcher.triggerGroupEquals(group));
        }
        return new long[] {System.nanoTime() - began};
    }

    static long[] remove(int[] indexes) throws Exception {
        long began = System.nanoTime();
        for (int index : indexes) {
            Spec spec = jobs.get(index);
            // The job goes with its last trigger, and sooner than by deleteJob.
            nodes.get(0).unscheduleJob(new TriggerKey(spec.name, spec.group));
        }
        return new long[] {System.nanoTime() - began};
    }

    static long[] list(int offset, int limit) throws Exception {
        Scheduler scheduler = nodes.get(0);
        long began = System.nanoTime();
        var entries = new ArrayList<Entry>();
        for (TriggerKey key : scheduler.getTriggerKeys(GroupMatcher.anyTriggerGroup())) {
            entries.add(new Entry(key, scheduler.getTrigger(key).getNextFireTime().getTime()));
        }
        entries.sort(Comparator.comparingLong(Entry::next));
        var reply = LongStream.builder().add(System.nanoTime() - began);
        for (Entry entry : entries.subList(offset, Math.min(offset + limit, entries.size()))) {
            boolean paused = scheduler.getTriggerState(entry.key) == Trigger.TriggerState.PAUSED;
            reply.add(Long.parseLong(entry.key.getName())).add(entry.next).add(paused ? 1 : 0);
        }
        return reply.build().toArray();
    }

    static long[] heap() {
        System.gc();
        return new long[] {
            ManagementFactory.getMemoryPoolMXBeans().stream()
                    .map(pool -> pool.getCollectionUsage())
                    .filter(Objects::nonNull)
                    .mapToLong(usage -> usage.getUsed())
                    .sum()
        };
    }

    static long[] await(long before, long deadline) throws Exception {
        for (int i = 0; i < jobs.size(); i++) {
            while (jobs.get(i).due < before && starts.get(i) == 0 && System.currentTimeMillis() < deadline) {
                Thread.sleep(20);
            }
        }
        var reply = LongStream.builder();
        for (int i = 0; i < jobs.size(); i++) {
            reply.add(starts.get(i)).add(first.get(i));
        }
        return reply.build().toArray();
    }

    static long[] close() throws Exception {
        for (Scheduler node : nodes) {
            node.shutdown(true);
        }
        if (database != null) {
            database.close();
        }
        database = null;
        nodes.clear();
        jobs.clear();
        parsed.clear();
        return DONE;
    }
}
