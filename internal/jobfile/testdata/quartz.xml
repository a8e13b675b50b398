<?xml version="1.0" encoding="UTF-8"?>
<job-scheduling-data xmlns="http://www.quartz-scheduler.org/xml/JobSchedulingData" version="2.0">
  <pre-processing-commands>
    <delete-jobs-in-group>*</delete-jobs-in-group>
  </pre-processing-commands>
  <schedule>
    <trigger>
      <cron>
        <name>weekdays</name>
        <group>office</group>
        <description>Before work</description>
        <job-name>report</job-name>
        <job-group>billing</job-group>
        <priority>7</priority>
        <job-data-map><entry><key>format</key><value>pdf</value></entry></job-data-map>
        <start-time>2027-02-01T00:00:00Z</start-time>
        <end-time>2027-12-31T00:00:00+01:00</end-time>
        <misfire-instruction>MISFIRE_INSTRUCTION_DO_NOTHING</misfire-instruction>
        <cron-expression>0 30 6 ? * 2-6</cron-expression>
        <time-zone>Europe/Berlin</time-zone>
      </cron>
    </trigger>
  </schedule>
  <schedule>
    <job>
      <name>report</name>
      <group>billing</group>
      <description>Monthly figures</description>
      <job-class>com.acme.ReportJob</job-class>
      <durability>true</durability>
      <recover>true</recover>
      <job-data-map><entry><key>region</key><value>north</value></entry></job-data-map>
    </job>
    <job>
      <name>sweep</name>
      <job-class>org.quartz.jobs.NativeJob</job-class>
      <job-data-map>
        <entry><key>command</key><value>find</value></entry>
        <entry><key>parameters</key><value>/var/spool/shop -mtime +7 -delete</value></entry>
      </job-data-map>
    </job>
    <trigger>
      <simple>
        <name>often</name>
        <group>office</group>
        <job-name>sweep</job-name>
        <repeat-count>2</repeat-count>
        <repeat-interval>90000</repeat-interval>
      </simple>
    </trigger>
    <trigger>
      <calendar-interval>
        <name>monthly</name>
        <job-name>sweep</job-name>
        <start-time>2027-01-31T12:00:00Z</start-time>
        <repeat-interval>1</repeat-interval>
        <repeat-interval-unit>MONTH</repeat-interval-unit>
      </calendar-interval>
    </trigger>
  </schedule>
</job-scheduling-data>
